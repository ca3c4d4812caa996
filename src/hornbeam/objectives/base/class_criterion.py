"""The impurity of classes, which is Gini's or entropy in bits, and the bounds by which the search skips cuts."""

import math
from typing import Any, NamedTuple

import numpy as np

from hornbeam.objectives.base.criterion import (
    FLAG_BITS,
    MAX_EXHAUSTIVE,
    NEW_VALUE,
    Criterion,
    NodeRows,
    TrendRoom,
    add,
    add_bins,
    clear,
    weight_at,
)
from hornbeam.objectives.base.screen import SCREEN_MARGIN, Screen, Side, may_follow, skip_bins_by_totals, skip_by_totals
from hornbeam.runtime.jit import inlined, kernel, method

GINI, ENTROPY = 0, 1
IMPURITIES = {"gini": GINI, "entropy": ENTROPY, "gain": ENTROPY, "gain_ratio": ENTROPY, "filtered_gain_ratio": ENTROPY}

LOG2_E = 1 / math.log(2)
POWER_STEPS = 12
MANY_CLASSES = 16
SHORTLIST_MARGIN = 1e-7  # bits a row: far above both the rounding of a running sum and the tolerance of ties
CANCELLATION_MARGIN = 1 + 1e-11
# Lines of a screen's `terms`: what a row of each class adds to the sums into which Σ c·D² expands; and its share.
SQUARES, CROSS, SHARE = range(3)


class ClassScreen(NamedTuple):
    """The screen's bound, summed over the classes. For Gini, c is 1 and it is exact; for entropy it is chi-squared."""

    whole: float
    per_gain: float
    share_squares: float  # Σ c·share²
    terms: np.ndarray
    of_two: Screen  # where there are only two classes, and so one D


class ClassWeights(NamedTuple):
    class_weight: np.ndarray
    measure: int  # GINI or ENTROPY


class ClassCriterion(Criterion, ClassWeights):
    """The sums are the rows of each class. A node renumbers its classes, to spend no time on those that it lacks."""

    def summarise(self, rows: NodeRows, stats: np.ndarray, spare: np.ndarray) -> None:
        target, weights = rows.target, rows.weights
        if len(stats) == 2 and len(weights) == 0:  # whole numbers add up many at a time
            count = 0
            for place in range(len(target)):
                count += int(target[place] > 0)
            stats[0], stats[1] = len(target) - count, count
            return
        for place in range(len(target)):
            stats[np.uint32(target[place])] += weight_at(weights, place)

    def centre(self, target: np.ndarray, stats: np.ndarray, spare: np.ndarray) -> None:
        n_present = 0
        for k in range(len(stats)):
            spare[k] = n_present
            n_present += int(stats[k] > 0)
        if 1 < n_present < len(stats):
            for place in range(len(target)):
                target[place] = spare[np.uint32(target[place])]

    def add_up(self, rows: NodeRows, stats: np.ndarray, sums: np.ndarray) -> tuple[float, float, float]:
        count = self.narrow(stats, stats, sums)
        here: ClassCriterion = self
        if MANY_CLASSES * count < len(stats):  # it pays to pass over the classes that the node lacks
            here, stats = self.at_node(stats, sums[count:]), sums[:count]
        return here.size(stats), here.mass(stats), here.impurity(stats)

    def narrow(self, stats: np.ndarray, whole: np.ndarray, in_use: np.ndarray) -> int:
        count = 0
        for k in range(len(stats)):
            if stats[k] > 0:
                in_use[count] = whole[k]
                count += 1
        return count

    def at_node(self, stats: np.ndarray, spare: np.ndarray) -> "ClassCriterion":
        return ClassCriterion(spare[: self.narrow(stats, self.class_weight, spare)], self.measure)

    def n_sums(self) -> int:
        return len(self.class_weight)

    def add_row(self, sums: np.ndarray, first: Any, weight: float, target: float, exposure: float) -> None:
        sums[first + np.uint32(target)] += weight

    def size(self, sums: np.ndarray) -> float:
        total = 0.0
        for k in range(len(sums)):
            total += sums[k]
        return total

    def mass(self, sums: np.ndarray) -> float:
        total, class_weight = 0.0, self.class_weight
        for k in range(len(sums)):
            total += sums[k] * class_weight[k]
        return total

    def impurity(self, sums: np.ndarray) -> float:
        class_weight = self.class_weight
        if self.measure == GINI:
            # Summing over pairs of classes avoids the cancellation in 1 - Σp².
            pairs = earlier = 0.0
            for k in range(len(sums)):
                part = sums[k] * class_weight[k]
                pairs += part * earlier
                earlier += part
            return 2 * pairs / earlier if earlier > 0 else 0.0
        whole, bits = self.mass(sums), 0.0
        for k in range(len(sums)):
            bits += information(sums[k] * class_weight[k], whole)
        return bits

    def chance_unit(self, node: Any, sums: np.ndarray) -> float:
        if self.measure == ENTROPY:
            return node["mass"] / node["weight"] / (2 * math.log(2))
        # The class indicators vary in several directions. This is the mean of those variances, weighted by themselves.
        squares, cubes, inverse = 0.0, 0.0, 1 / node["mass"]
        for k in range(len(sums)):
            share = sums[k] * self.class_weight[k] * inverse
            squares += share * share
            cubes += share * share * share
        return max(squares - 2 * cubes + squares * squares, 0.0) / node["impurity"] * node["mass"] ** 2 / node["weight"]

    def exhaustive_limit(self) -> int:
        return MAX_EXHAUSTIVE if len(self.class_weight) > 2 else 0

    def find_direction(self, bins: np.ndarray, pool: np.ndarray, spare: np.ndarray) -> None:
        """The second class of two. With more, the first principal component of the bins' shares, by power iteration."""
        width = len(pool)
        direction, product = spare[0, :width], spare[1, :width]
        for k in range(width):
            direction[k] = math.sqrt(k + 1) if width > 2 else k  # unequal, since shares do not vary along (1, 1, ...)
        for _ in range(POWER_STEPS if width > 2 else 0):
            centre = self.sort_key(pool, direction)
            clear(product)
            for i in range(len(bins)):
                add(bins[i], self.sort_key(bins[i, :width], direction) - centre, product)
            largest = 0.0
            for k in range(width):
                product[k] *= self.class_weight[k]
                largest = max(largest, abs(product[k]))
            if largest <= 1e-9 * self.mass(pool):
                return
            for k in range(width):
                direction[k] = product[k] / largest

    def sort_key(self, sums: np.ndarray, direction: np.ndarray) -> float:
        total = 0.0
        for k in range(len(sums)):
            total += sums[k] * self.class_weight[k] * direction[k]
        whole = self.mass(sums)
        return total / whole if whole > 0 else 0.0

    def shortlist(
        self, sums: tuple[np.ndarray, ...], entries: np.ndarray, rows: NodeRows, min_side: float, best: float
    ) -> tuple[int, int]:
        """For the entropy of many classes, which chi-squared screens badly and which costs a logarithm for each.

        A cut gains sides(all) - Σ sides(class), and a row changes only one term of that sum.
        """
        pool, on_left, spare = sums
        if self.measure == GINI or len(pool) < MANY_CLASSES:
            return 0, len(entries)
        left, terms, whole, n_rows = spare[0], spare[1], self.mass(pool), self.size(pool)
        mass, size, total = self.mass(on_left), self.size(on_left), 0.0
        for k in range(len(pool)):
            left[k] = on_left[k]
            terms[k] = _sides(left[k] * self.class_weight[k], pool[k] * self.class_weight[k])
            total += terms[k]
        first, stop, margin = 0, 0, SHORTLIST_MARGIN * whole
        for i in range(len(entries) - 1):
            place = entries[i] >> FLAG_BITS
            weight, label = weight_at(rows.weights, place), np.uint32(rows.target[place])
            factor, before = self.class_weight[label], terms[label]
            left[label] += weight
            size += weight
            mass += weight * factor
            terms[label] = _sides(left[label] * factor, pool[label] * factor)
            total += terms[label] - before
            if entries[i + 1] & NEW_VALUE and (min_side <= 0 or min(size, n_rows - size) >= min_side):
                gain = _sides(mass, whole) - total
                first = i if gain > best + margin else first
                stop = i + 2 if gain >= best - margin else stop
                best = max(best, gain)
        return first, stop

    def screen(self, pool: np.ndarray, spare: np.ndarray) -> ClassScreen:
        whole = self.mass(pool)
        inverse = 1 / whole if whole > 0 else math.nan
        factors = share_squares = 0.0
        for k in range(len(pool)):
            weight = self.class_weight[k]
            share = pool[k] * weight * inverse
            factor = 1.0 if self.measure == GINI else 1 / (share * math.log(2)) if share > 0 else 0.0
            spare[SQUARES, k] = factor * weight * weight
            spare[CROSS, k] = factor * weight * share
            spare[SHARE, k] = share
            factors += factor
            share_squares += factor * share * share
        per_gain = SCREEN_MARGIN * inverse
        of_two = Screen(whole, pool[1] * self.class_weight[1] / whole, per_gain / factors)
        return ClassScreen(whole, per_gain, share_squares, spare, of_two)

    def may_beat(self, screen: ClassScreen, left: np.ndarray, best: float) -> bool:
        mass, squares, cross = _expand(screen, self.class_weight, left)
        return _is_hopeful(screen, mass, squares, cross, best)

    @method
    def may_gain(self, screen: Screen, mass: float, total: float, best: float) -> bool:
        """For the entropy of two classes, where chi-squared is twice the gain of a weak split.

        Each side gains at most D² / (2·weight·variance) nats, at the lesser of its own variance and the pool's.
        """
        if self.measure == GINI:
            return True
        whole, mean = screen.whole, screen.mean
        right, right_total, variance = whole - mass, mean * whole - total, mean * (1 - mean)
        on_left = max(min(mass * variance, total * (mass - total) / mass), 0.0)
        on_right = max(min(right * variance, right_total * (right - right_total) / right), 0.0) if right > 0 else 0.0
        needed = 2 * math.log(2) * SCREEN_MARGIN * best
        return (total - mean * mass) ** 2 * (on_left + on_right) >= needed * on_left * on_right

    def skip(
        self,
        screen: ClassScreen,
        room: TrendRoom,
        left: np.ndarray,
        entries: np.ndarray,
        rows: NodeRows,
        start: int,
        best: float,
    ) -> int:
        target, weights, class_weight = rows.target, rows.weights, self.class_weight
        if len(left) == 2 and class_weight[0] == 1 and class_weight[1] == 1:
            side, plain_rows = Side(0.0, left[0] + left[1], left[1]), NodeRows(target, weights, target[:0])
            sign, left_room, right_room, slack, event = room
            of_second = TrendRoom(sign if event else -sign, left_room, right_room, slack, 1)
            stop, side = skip_by_totals(self, screen.of_two, of_second, side, entries, plain_rows, start, best, None)
            left[0], left[1] = side.amount - side.total, side.total
            return stop
        # With any number of classes, at a cost a row that does not depend on it.
        mass, squares, cross = _expand(screen, class_weight, left)
        moved, following, terms = entries[start:], entries[start + 1 :], screen.terms
        for i in range(len(following)):
            place = moved[i] >> FLAG_BITS
            weight, label = weight_at(weights, place), np.uint32(target[place])
            before = left[label]
            left[label] = before + weight
            mass += class_weight[label] * weight
            squares += terms[SQUARES, label] * weight * (2 * before + weight)
            cross += terms[CROSS, label] * weight
            if _is_hopeful(screen, mass, squares, cross, best) and following[i] & NEW_VALUE:
                deviation = left[room.event] * class_weight[room.event] - terms[SHARE, room.event] * mass
                if may_follow(room, mass, screen.whole - mass, deviation):
                    return start + i + 1
        return len(entries)

    @method
    def sway(self, bins: np.ndarray, i: Any, moment: Any, mean: float) -> tuple[float, float, float, float]:
        """With two classes, D is least when all of a bin's first class goes left, and most when all of its second."""
        first, second = bins[i, 0] * self.class_weight[0], bins[i, 1] * self.class_weight[1]
        lowest, highest = -mean * first, (1 - mean) * second
        return first + second, lowest + highest, lowest, highest

    def skip_bins(
        self, screen: ClassScreen, left: np.ndarray, bins: np.ndarray, moment: int, start: int, best: float
    ) -> int:
        class_weight, terms, whole, mass = self.class_weight, screen.terms, screen.whole, self.mass(left)
        if len(left) == 2:
            side = Side(0.0, mass, left[1] * class_weight[1])
            stop = skip_bins_by_totals(self, screen.of_two, side, bins, moment, start, best, None)
            add_bins(bins, start, stop if stop < len(bins) else start, left)
            return stop
        for i in range(start, len(bins)):
            own = bins[np.uint64(i), : len(left)]
            own_mass, squares = self.mass(own), 0.0
            if own_mass == 0 and self.size(own) == 0:
                continue
            for k in range(len(left)):
                share, part = terms[SHARE, k], own[k] * class_weight[k]
                deviation = left[k] * class_weight[k] - share * mass
                farthest = max(deviation + (1 - share) * part, share * (own_mass - part) - deviation)
                squares += farthest * farthest * (1.0 if self.measure == GINI or share == 0 else LOG2_E / share)
            after = mass + own_mass
            if squares >= best * screen.per_gain * min(mass * (whole - mass), after * (whole - after)):
                return i
            add(own, 1.0, left)
            mass = after
        return len(bins)

    def bound(self, pool: np.ndarray, left: np.ndarray, own: np.ndarray, moment: float, spare: np.ndarray) -> float:
        """The gain is a sum over classes of convex terms. Each is greatest where the bin's rows of that class all go
        one way, and its other rows all go one way.
        """
        whole, mass, own_mass, total = self.mass(pool), self.mass(left), self.mass(own), 0.0
        for k in range(len(pool)):
            weight, most = self.class_weight[k], 0.0
            everywhere, before, part = pool[k] * weight, left[k] * weight, own[k] * weight
            for corner in range(4 if everywhere > 0 else 0):
                moved = (corner & 1) * part
                on_left = mass + moved + (corner >> 1) * (own_mass - part)
                share, count = everywhere / whole, before + moved
                term = _divergence(self.measure, count, on_left, share)
                most = max(most, term + _divergence(self.measure, everywhere - count, whole - on_left, share))
            total += most
        return total

    def excess(
        self, sums: np.ndarray, moment: float, direction: np.ndarray, level: float
    ) -> tuple[float, float, float]:
        least = most = 0.0
        for k in range(len(sums)):
            step = sums[k] * self.class_weight[k] * (direction[k] - level)
            least, most = least + min(step, 0.0), most + max(step, 0.0)
        return least + most, least, most

    def preferences(self, left: np.ndarray, right: np.ndarray, rows: NodeRows, gains: np.ndarray) -> None:
        """By the squared error of the sides' class shares."""
        left_mass, right_mass, base = self.mass(left), self.mass(right), 0.0
        for k in range(len(left)):
            on_left, on_right = left[k] * self.class_weight[k] / left_mass, right[k] * self.class_weight[k] / right_mass
            right[k] = on_right - on_left
            base += (on_left - on_right) * (on_left + on_right) / 2
        for place in range(len(gains)):
            label = int(rows.target[place])
            gains[place] = (right[label] + base) * self.class_weight[label]


@inlined
def _divergence(measure: int, count: float, mass: float, share: float) -> float:
    """What a class adds to the gain on one side, where it has `count` of the `mass` and not its `share`."""
    if measure == GINI:
        return (count - share * mass) ** 2 / mass if mass > 0 else 0.0
    return count * math.log2(count / (share * mass)) if min(count, mass) > 0 else 0.0


@inlined
def information(part: float, whole: float) -> float:
    """One term of an entropy in bits, times `whole`."""
    return part * math.log2(whole / part) if 0 < part < whole else 0.0


@inlined
def _sides(left: float, whole: float) -> float:
    """The entropy of the side that a row takes, times `whole`."""
    return information(left, whole) + information(whole - left, whole)


def informations(parts: np.ndarray, whole: Any) -> np.ndarray:
    """`information` of each part. One that differs from nothing or from the whole only by rounding has none."""
    found, wholes = np.empty(len(parts)), np.broadcast_to(whole, len(parts)).astype(np.float64)
    _fill_informations(np.where(np.minimum(parts, wholes - parts) > 1e-13 * wholes, parts, 0.0), wholes, found)
    return found


def impurities(measure: int, counts: np.ndarray) -> np.ndarray:
    """The GINI or ENTROPY of each line of counts, times its total."""
    found = np.empty(len(counts))
    _fill_impurities(ClassCriterion(np.ones(counts.shape[1]), measure), np.array(counts, np.float64, order="C"), found)
    return found


@inlined
def _expand(screen: ClassScreen, class_weight: np.ndarray, left: np.ndarray) -> tuple[float, float, float]:
    mass = squares = cross = 0.0
    for k in range(len(left)):
        mass += class_weight[k] * left[k]
        squares += screen.terms[SQUARES, k] * left[k] * left[k]
        cross += screen.terms[CROSS, k] * left[k]
    return mass, squares, cross


@inlined
def _is_hopeful(screen: ClassScreen, mass: float, squares: float, cross: float, best: float) -> bool:
    spread = squares * CANCELLATION_MARGIN - mass * (2 * cross - mass * screen.share_squares)
    return spread >= best * screen.per_gain * mass * (screen.whole - mass)


@kernel
def _fill_informations(parts: np.ndarray, wholes: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(found)):
        found[i] = information(parts[i], wholes[i])


@kernel
def _fill_impurities(criterion: ClassCriterion, counts: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(found)):
        found[i] = criterion.impurity(counts[i])
