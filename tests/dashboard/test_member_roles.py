import pandas as pd

from tests.bags.tables import in_roles
from tests.dashboard.visit import Visit

BAGS, Y, _ = in_roles(0, rows=80, names=7, noise=0.05)


def test_a_bags_roles_have_a_chart_a_breakdown_and_a_best_bag():
    visit = Visit("bags").upload(pd.DataFrame(BAGS).assign(rating=Y)).run("Manual")
    assert visit.charts()["Which role counts most"][0]["x"][0] > 0.4
    visit.run(tab="Use").set("button_group", "Case", "Compose one").set("multiselect", "main", ["m5"])
    assert any("m5 as main" in chart.proto.spec for chart in visit.app.get("plotly_chart"))
    visit.set("button_group", "Task", "Best bag")
    assert visit.app.dataframe[0].value["role"].tolist() == ["main", "side", "starter"]
    visit.run(tab="Data").set("toggle", "The slots are roles", False)
    assert "Which role counts most" not in visit.run(tab="Model").charts()


def test_a_matchs_roles_have_a_chart_and_a_best_line_up():
    sides = [pd.DataFrame(BAGS[start::2]).add_prefix(side) for start, side in enumerate(("home ", "away "))]
    visit = Visit("matches").upload(pd.concat(sides, axis=1).assign(margin=Y[::2] - Y[1::2])).run("Manual")
    assert "Which role counts most" in visit.charts()
    visit.run(tab="Use").set("button_group", "Case", "Compose one").set("button_group", "Task", "Best line-up")
    assert " as main" in visit.words("markdown")
