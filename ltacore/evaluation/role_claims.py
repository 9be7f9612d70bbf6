"""What a fit gives grounds to say about the roles."""

from ltacore.bags.leaderboard import LeaderboardModel
from ltacore.evaluation.findings import Aside, Findings
from ltacore.evaluation.importance import leaders_by_importance


def role_claims(model: LeaderboardModel) -> Findings:
    if model.state.role_index is None:
        return Findings()
    if not model.has_intervals_:
        return Findings({"roles": []})
    leaders, sentence, evidence = leaders_by_importance(
        model.role_importance_, model.state.role_importance(model.state.posterior), model.state.supports
    )
    sentence = f"Of the roles, {sentence}" if leaders else Aside("No role is shown to count more than another.")
    return Findings({"roles": leaders}, [sentence], evidence)
