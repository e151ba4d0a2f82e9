"""A slow, obvious clustering round that shares no code with the package."""

import functools
import itertools
import math


class NaiveNetwork:
    def __init__(self, env):
        self.config = env.config
        self.look_at(env)
        self.energy_j = list(env.energy_j)
        self.sink = len(self.energy_j)
        self.living = set(range(self.sink))
        self.delivered = self.rerouted = self.out_of_range = 0
        self.announced = dict.fromkeys(self.living, (self.sink, False))

    def look_at(self, env):
        self.places = env.positions.tolist()
        self.sinks = env.sink.reshape(-1, len(self.places[0])).tolist()

    def distance_m(self, a, b):
        if b == self.sink:
            return min(math.dist(self.places[a], at) for at in self.sinks)
        return math.dist(self.places[a], self.places[b])

    def tx_j(self, bits, d):
        c = self.config
        free, multi = c.free_space_j_per_bit_m2, c.multipath_j_per_bit_m4
        far = multi and d >= math.sqrt(free / multi)
        return bits * (c.electronics_j_per_bit + (multi * d**4 if far else free * d**2))

    def join_nearest(self, heads):
        parent = {}
        for i in self.living:
            joins = heads and i not in heads
            parent[i] = min(heads, key=lambda h: self.distance_m(i, h)) if joins else self.sink
        return parent

    def play_heads(self, wanted):
        heads = sorted(self.living & set(wanted))
        self.play(self.join_nearest(heads), set(heads))

    def play_relays(self, wanted, relay_cost):
        heads, bits = sorted(self.living & set(wanted)), self.config.packet_bits
        parent, price = self.join_nearest(heads), [math.exp(7 * a) for a in relay_cost] + [0]
        cost, changed = dict.fromkeys(heads, math.inf) | {self.sink: 0}, True
        while changed:
            changed = False
            for i, j in itertools.product(heads, cost):
                send_j = self.tx_j(bits, self.distance_m(i, j)) if self.hears(i, j) else math.inf
                via = price[i] * send_j + price[j] * self.tx_j(bits, 0) + cost[j]
                if via < cost[i]:
                    cost[i], parent[i], changed = via, j, True
        self.play(parent, set(heads))

    def play_tree(self, parents, heads):
        heads = self.living & set(heads)
        parent = {
            i: parents[i] if self.may(i, parents[i], heads) else self.sink for i in self.living
        }
        looping = [i for i in parent if self.path(parent, i) is None]
        self.rerouted += len(looping) + sum(parent[i] != parents[i] for i in parent)
        self.play(parent | dict.fromkeys(looping, self.sink), heads)

    def may(self, i, j, heads):
        allowed = {"none": set() if i in heads else heads, "forward": heads, "fuse": self.living}
        return j == self.sink or j in allowed[self.config.relaying]

    def hears(self, a, b):
        return self.distance_m(a, b) <= (self.config.range_m or math.inf)

    def path(self, parent, i):
        path = []
        while i != self.sink:
            if i in path:
                return None
            path.append(i)
            i = parent[i]
        return path

    def play(self, parent, heads):
        c = self.config
        children = {i: [j for j in parent if parent[j] == i] for i in parent}

        def received(i):
            return sum(sent(j) for j in children[i] if self.hears(j, i))

        def fused(i):
            senders = [j for j in children[i] if self.hears(j, i) and i in heads]
            return sum(sent(j) for j in senders if c.relaying != "forward" or j not in heads)

        @functools.cache
        def sent(i):
            return 1 + received(i) - fused(i) * (1 - c.fusion_ratio)

        bill_j = self.set_up_j(parent, heads, children)
        for i in parent:
            bill_j[i] += sent(i) * self.tx_j(c.packet_bits, self.distance_m(i, parent[i]))
            bill_j[i] += received(i) * c.packet_bits * c.electronics_j_per_bit
            bill_j[i] += fused(i) * c.packet_bits * c.aggregation_j_per_bit
        for i in parent:
            if bill_j[i] > self.energy_j[i]:
                self.living.remove(i)
            self.energy_j[i] = max(self.energy_j[i] - bill_j[i], 0)
        for path in (self.path(parent, i) for i in parent):
            in_range = all(self.hears(i, parent[i]) for i in path)
            self.delivered += in_range and self.living.issuperset(path)
            self.out_of_range += not in_range

    def set_up_j(self, parent, heads, children):
        c, bill_j = self.config, dict.fromkeys(parent, 0.0)
        roles = {i: (parent[i], i in heads) for i in parent}
        if all(self.announced[i] == role for i, role in roles.items()):
            return bill_j
        self.announced = roles

        def message(sender, distance_m, hearers):
            bill_j[sender] += self.tx_j(c.control_bits, distance_m)
            for hearer in hearers:
                bill_j[hearer] += c.control_bits * c.electronics_j_per_bit

        sides = c.field_m if isinstance(c.field_m, tuple) else (c.field_m, c.field_m)
        heights = [(min(z), max(z)) for z in list(zip(*self.places, strict=True))[2:]]
        corners = list(itertools.product(*((0, side) for side in sides), *heights))
        for i in parent:
            if i in heads or children[i]:
                message(i, max(math.dist(self.places[i], at) for at in corners), set(parent) - {i})
            if children[i]:
                message(i, max(self.distance_m(i, j) for j in children[i]), children[i])
            if parent[i] != self.sink:
                message(i, self.distance_m(i, parent[i]), [parent[i]])
        return bill_j
