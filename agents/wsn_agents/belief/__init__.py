"""The system of Kadumbadi et al. (2025): Q-learned clusters, MRFO heads and a DBN router."""
