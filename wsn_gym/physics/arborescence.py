"""The cheapest spanning tree in which every node sends towards the sink.

A link's cost may differ by direction, so Prim's method does not find it. This is the method of
Chu and Liu (1965) and Edmonds (1967), with Tarjan's (1977) heaps. Each group of nodes takes its
cheapest link out. Where that closes a loop, the loop becomes one group and chooses again.
"""

import numpy as np

from wsn_gym.jit.kernels import compiled, kernel
from wsn_gym.jit.rows import Array

_NONE = -1


@compiled
def cheapest_tree(starts: Array, receiver: Array, cost: Array) -> tuple[Array, Array, Array]:
    """Choose one link for each node, so that all reach the sink and the total cost is least.

    Args:
        starts: (N + 1,) node i has the links from `starts[i]` up to `starts[i + 1]`.
        receiver: Where each link leads. N is the sink, and every node needs a path to it.
        cost: Each link's cost.

    Returns:
        Each node's link. Then, for each group that was formed, what it paid to get out and how
        many nodes it had. The first N groups are the nodes. The payments add up to the tree's cost.

    Example:
        >>> receiver, cost = np.array([1, 2, 0, 2]), np.array([1.0, 5.0, 1.0, 3.0])
        >>> receiver[cheapest_tree(np.array([0, 2, 4]), receiver, cost)[0]].tolist()
        [1, 2]
    """
    n = len(starts) - 1
    sink = n_slots = 2 * n
    links, cursor = _sort_links(starts, cost), starts[:n].copy()
    # A heap holds nodes, each keyed on its cheapest link that is left. A key is kept as the
    # difference from its parent's, so that lowering the root lowers all.
    key, kids = cost[links[cursor]], np.full((n, 2), _NONE)
    heap, size = np.arange(n_slots), np.ones(n_slots, np.int64)
    top, within = np.arange(n_slots + 1), np.full(n_slots, _NONE)
    chosen, sender, paid = np.empty_like(heap), np.empty_like(heap), np.zeros(n_slots)
    visit, trail, n_groups = np.full(n_slots + 1, _NONE), np.empty_like(heap), n
    visit[sink] = n
    for start in range(n):
        group, depth = _top_group(top, start), 0
        while visit[group] == _NONE:
            while True:
                i = heap[group]
                link = links[cursor[i]]
                onward = sink if receiver[link] == n else _top_group(top, receiver[link])
                if onward != group:
                    break
                cursor[i] += 1
                heap[group] = _take_root(key, kids, i)
                if cursor[i] < starts[i + 1]:
                    key[i] += cost[links[cursor[i]]] - cost[link]
                    heap[group] = _merge(key, kids, heap[group], i)
            chosen[group], sender[group], paid[group], key[i] = link, i, key[i], 0.0
            visit[group], trail[depth], depth = start, group, depth + 1
            group = onward
            if visit[onward] == start:
                group, part, n_groups = n_groups, _NONE, n_groups + 1
                heap[group], size[group] = _NONE, 0
                while part != onward:
                    depth -= 1
                    part = trail[depth]
                    heap[group] = _merge(key, kids, heap[group], heap[part])
                    size[group] += size[part]
                    top[part] = within[part] = group
    return _unfold(chosen[:n_groups], sender, within, n), paid[:n_groups], size[:n_groups]


@kernel
def _sort_links(starts: Array, cost: Array) -> Array:
    """Each node's links, cheapest first. It is quickest if they are nearly in that order."""
    links = np.arange(len(cost))
    for i in range(len(starts) - 1):
        first, stop = starts[i], starts[i + 1]
        if stop - first > 64:
            links[first:stop] = first + np.argsort(cost[first:stop], kind="mergesort")
            continue
        for link in range(first + 1, stop):
            place = link
            while place > first and cost[links[place - 1]] > cost[link]:
                links[place], place = links[place - 1], place - 1
            links[place] = link
    return links


@kernel
def _top_group(top: Array, group: int) -> int:
    while top[group] != group:
        top[group] = top[top[group]]
        group = top[group]
    return group


@kernel
def _take_root(key: Array, kids: Array, root: int) -> int:
    """The heap without its root."""
    left, right = kids[root, 0], kids[root, 1]
    kids[root, 0] = kids[root, 1] = _NONE
    for kid in (left, right):
        if kid != _NONE:
            key[kid] += key[root]
    return _merge(key, kids, left, right)


@kernel
def _merge(key: Array, kids: Array, a: int, b: int) -> int:
    """Join two skew heaps (Sleator and Tarjan 1986), and return the root."""
    if a == _NONE or b == _NONE:
        return max(a, b)
    if key[b] < key[a]:
        a, b = b, a
    root = a
    while True:  # `b` goes below `a`
        key[b] -= key[a]
        below, kids[a, 1] = kids[a, 1], kids[a, 0]
        if below == _NONE:
            kids[a, 0] = b
            return root
        if key[b] < key[below]:
            below, b = b, below
        kids[a, 0], a = below, below


@kernel
def _unfold(chosen: Array, sender: Array, within: Array, n: int) -> Array:
    """A group's link replaces those of the smaller groups in which its sender lies."""
    own_link, replaced = np.empty(n, np.int64), np.zeros(len(chosen), np.bool_)
    for group in range(len(chosen) - 1, -1, -1):
        if not replaced[group]:
            inner = sender[group]
            own_link[inner] = chosen[group]
            while inner != group:
                replaced[inner], inner = True, within[inner]
    return own_link
