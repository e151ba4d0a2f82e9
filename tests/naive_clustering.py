"""A slow, obvious clustering round that shares no code with the package."""

import math


class NaiveNetwork:
    def __init__(self, env):
        self.config = env.config
        self.places = [*map(tuple, env.positions), tuple(env.sink)]
        self.energy_j = list(env.energy_j)
        self.sink = len(self.energy_j)
        self.living = set(range(self.sink))
        self.delivered = 0
        self.announced = dict.fromkeys(self.living, (self.sink, False))

    def distance_m(self, a, b):
        return math.dist(self.places[a], self.places[b])

    def tx_j(self, bits, d):
        c = self.config
        free, multi = c.free_space_j_per_bit_m2, c.multipath_j_per_bit_m4
        far = multi and d >= math.sqrt(free / multi)
        return bits * (c.electronics_j_per_bit + (multi * d**4 if far else free * d**2))

    def play_heads(self, wanted):
        heads = sorted(self.living & set(wanted))
        parent = {}
        for i in self.living:
            joins = heads and i not in heads
            parent[i] = min(heads, key=lambda h: self.distance_m(i, h)) if joins else self.sink
        self.play(parent, set(heads))

    def play_tree(self, parents, heads):
        parent = {i: parents[i] if parents[i] in self.living else self.sink for i in self.living}
        looping = [i for i in parent if self.path(parent, i) is None]
        self.play(parent | dict.fromkeys(looping, self.sink), self.living & set(heads))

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
            return sum(map(sent, children[i]))

        def sent(i):
            return 1 + received(i) * (c.fusion_ratio if i in heads else 1)

        bill_j = self.set_up_j(parent, heads, children)
        for i in parent:
            bill_j[i] += sent(i) * self.tx_j(c.packet_bits, self.distance_m(i, parent[i]))
            per_bit_j = c.electronics_j_per_bit + c.aggregation_j_per_bit * (i in heads)
            bill_j[i] += received(i) * c.packet_bits * per_bit_j
        for i in parent:
            if bill_j[i] > self.energy_j[i]:
                self.living.remove(i)
            self.energy_j[i] = max(self.energy_j[i] - bill_j[i], 0)
        self.delivered += sum(self.living.issuperset(self.path(parent, i)) for i in parent)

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

        corners = [(x, y) for x in (0, c.field_m) for y in (0, c.field_m)]
        for i in parent:
            if i in heads or children[i]:
                message(i, max(math.dist(self.places[i], at) for at in corners), set(parent) - {i})
            if children[i]:
                message(i, max(self.distance_m(i, j) for j in children[i]), children[i])
            if parent[i] != self.sink:
                message(i, self.distance_m(i, parent[i]), [parent[i]])
        return bill_j
