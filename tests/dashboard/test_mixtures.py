import numpy as np
import pandas as pd

from ltacore.studies import stories
from tests.dashboard.visit import Visit


def test_pairs_are_shown_and_used_for_the_best_bag_and_the_next_tests():
    visit = Visit("bags").upload(stories.gardens()).finish()
    assert {"Who complements whom", "The clearest pairs", "What explains the outcome"} <= set(visit.charts())
    assert "“beans” with “maize”" in visit.words("markdown") + visit.words("info") + visit.words("success")
    visit.run(tab="Use", use="Best bag").set("toggle", "Costs and a budget", True).set("number_input", "Budget", 3.0)
    assert "no bag of more than 3" in visit.words("warning")
    visit.run(use="What to test next").set("multiselect", "Must be in each", ["dill"])
    suggested = visit.app.dataframe[0].value["members"]
    assert len(suggested) == 10 and suggested.str.contains("dill").all()


def test_shares_get_their_best_proportions_within_bounds():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.multinomial(10, rng.dirichlet(np.ones(3), 30)) / 10, columns=["oat", "rye", "pea"])
    table["yield"] = (table @ [1, 2, 4] + rng.normal(0, 0.05, 30)).round(2)
    visit = Visit("bags").upload(table).finish().run(tab="Use", use="Best proportions")
    assert {"As one share moves", "Mixtures of three"} <= set(visit.charts())
    assert "60% “pea”" in visit.set("slider", "Each member's share", (10, 60)).words("markdown")
    assert "No mixture meets" in visit.set("slider", "Each member's share", (40, 60)).words("error")
