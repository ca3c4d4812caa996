"""Made-up motor policies, with a target for each regression criterion."""

import numpy as np
import polars as pl


def policies(n_rows=400, seed=0):
    random = np.random.default_rng(seed)
    age, area = random.integers(18, 70, n_rows), random.choice(["city", "town", "rural"], n_rows)
    years = random.integers(1, 13, n_rows) / 4
    risk = 0.3 + 1.2 * (age < 30) + 0.9 * (area == "city")
    claims, cost = random.poisson(risk * years), (1 + random.gamma(4, 200 * risk)).round(2)
    return pl.DataFrame({"age": age, "area": area, "years": years, "claims": claims, "cost": cost})
