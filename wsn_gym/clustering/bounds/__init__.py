"""Upper bounds on the lifetime, one for each track.

Give each node's energy a *price*. If every round costs at least some *floor* at those prices,
then no policy outlives the batteries' value divided by that floor. Any prices give a true bound,
and good ones give a close one. So no number here rests on a solver having converged.
"""
