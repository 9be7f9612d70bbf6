"""What our runs of the OWA paper's experiments show, beside what the paper reports."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ltacore.bags.owa import orness
from ltacore.studies import printed
from ltacore.studies.findings import Findings, averaged
from ltacore.studies.owa_trials import WEIGHTS
from ltacore.studies.simulate import simulate_owa

ERRORS = ["outcomes", "scores", "weights"]
MODELS = ["NLM", "Paper", "Default"]


def one_bag() -> pd.DataFrame:
    """The members of a small simulated bag, with all that lies between their names and its outcome."""
    truth = simulate_owa(0.0, seed=0, weights=(4, 3, 2, 1), n_bags=1, size=4)
    scores = truth.scores[truth.bags[0]].round(2)
    ranks = scores.rank(method="first").astype(int)
    table = pd.DataFrame({"score": scores, "rank": ranks, "weight": truth.weights[ranks - 1]})
    return table.assign(contribution=table["weight"] * scores).reset_index(names="member")


def structure(bag: pd.DataFrame) -> Findings:
    return Findings(
        "Figure 1 is a diagram of the model. Each member of a bag has a score of its own, and an aggregation function "
        "turns those scores into the score of the bag.",
        "The aggregation function is an OWA. The data hold only the names and the outcome, so the scores and the "
        "weights between them are both learned.",
        "It has the same core. Where the data ask for them, it adds terms for a bag's size, for pairs of members and "
        "for the scale of the outcome.",
        "The diagram is our own drawing of what Section 2 describes, with the numbers of one simulated bag. The paper "
        "calls a bag a composition and a member a constituent. Its framework also lets a member have a role, "
        "properties and a quantity, which its experiments do not use.",
        bag,
    )


def noise(results: pd.DataFrame) -> Findings:
    table = averaged(results, ["sigma", "method"], ERRORS)
    errors = table.pivot(index="sigma", columns="method", values=ERRORS).swaplevel(axis=1)

    def against(model: str) -> str:
        def at(sigma: float) -> str:
            ratios = errors.loc[sigma, model] / errors.loc[sigma, "NLM"]
            return "{:.2f}, {:.2f} and {:.2f}".format(*ratios[ERRORS])

        opening = f"Its errors on outcomes, scores and weights are {at(0.1)} times the NLM's at σ = 0.1."
        return f"{opening} At σ = 0.5 the factors are {at(0.5)}."

    exact = errors.loc[0.0, "Paper"].max()
    return Findings(
        "Figure 2 is a plot. The text gives the OWA model a slight edge over the normalised linear model (NLM) on "
        "outcomes and a clear one on scores, most of all at high noise. It calls the weights well estimated even then.",
        f"Without noise its mean errors are at most {exact:.4f}. " + against("Paper"),
        against("Default") + " On weights, a factor near 1 is no better than guessing that they are equal.",
        "The NLM is a plain mean, so its weights are equal. The true weights are random, and lie close to those. A "
        "free fit to noisy data strays further, and the paper's penalty is too small to stop it. Our default averages "
        "over all plausible fits instead. On scores, the paper's model is helped by its bounds of 0 and 1, which the "
        "NLM lacks. We measure outcomes against their noise-free values, and draw new scores and bags with each seed.",
        table,
    )


def order(results: pd.DataFrame) -> Findings:
    """For the results at one level of noise."""
    table = averaged(results, ["method", "order", "knots"], ERRORS)
    paper, default = table[table["method"] == "Paper"], table[table["method"] == "Default"].iloc[0]
    best, by_order = paper.loc[paper["outcomes"].idxmin()], paper.groupby("order")["outcomes"].mean()
    return Findings(
        "Figure 3 is a plot. The text finds no gain beyond order k = 2, a loss with fewer knots m than a bag has "
        "members (10), and no gain from many more. Order 1 keeps up at high noise.",
        f"The error on outcomes is lowest at k = {best['order']:.0f}, m = {best['knots']:.0f}: {best['outcomes']:.4f}. "
        "Averaged over the knots it is {:.4f}, {:.4f} and {:.4f} at orders 1, 2 and 3.".format(*by_order),
        f"It has no setting to choose. Its error on outcomes is {default['outcomes']:.4f}, and on weights "
        f"{default['weights']:.4f}, where the best of the twelve settings has {paper['weights'].min():.4f}.",
        "Few knots cannot trace ten random weights, which shows without noise. With noise they act as a penalty, and "
        "help. The paper calls order 3 cubic, but by its own count (1 is constant, 2 linear) it is quadratic, as here. "
        "We count both ends among the m knots.",
        table,
    )


def ensemble_means(results: pd.DataFrame) -> pd.DataFrame:
    """One row a data set. Columns are (figure, model), where a model may be one that the paper prints."""
    ours = averaged(results, ["data", "method"], ["mae", "tau"]).pivot(index="data", columns="method")
    return ours.join(_as_printed(printed.ENSEMBLES)).loc[results["data"].unique()]


def _as_printed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns="{}, printed".format, level=1)


def error_ratios(results: pd.DataFrame) -> pd.DataFrame:
    """Each data set's mean absolute error as a share of the NLM's, printed figures against printed figures."""
    mae = ensemble_means(results)["mae"]
    ratios = mae[["Paper", "Default"]].div(mae["NLM"], axis=0)
    return ratios.assign(Printed=mae["Paper, printed"] / mae["NLM, printed"])[["Printed", "Paper", "Default"]]


def geometric_means(table: pd.DataFrame) -> pd.Series:
    return np.exp(np.log(table).mean())


def ensembles(results: pd.DataFrame) -> Findings:
    def summary(table: pd.DataFrame, model: str, tau: pd.Series) -> str:
        ratios = table["mae"].div(table["mae", "NLM"], axis=0)
        return (
            f"The error is {geometric_means(ratios)[model]:.3f} of the linear model's (NLM; geometric mean), and lower "
            f"on {(ratios[model] < 1).sum()} of {len(ratios)} sets. Kendall's τ is {tau[model]:.3f} against "
            f"{tau['NLM']:.3f}."
        )

    means = ensemble_means(results)
    return Findings(
        summary(printed.ENSEMBLES, "Paper", printed.ENSEMBLES_MEAN["tau"]),
        summary(means, "Paper", means["tau"].mean()),
        summary(means, "Default", means["tau"].mean()),
        "The paper does not give its classifiers' settings, so our 61 differ from its 61, and single sets can differ "
        "widely. Compare the ratios, not the errors. Much of our default's lead comes from learning that a larger "
        "ensemble votes better, which an OWA alone cannot express: it never leaves the range of its members. The "
        "table below has the paper's standard deviations (sd) and its row of means.",
        _table_1(means),
    )


def _table_1(means: pd.DataFrame) -> pd.DataFrame:
    """Each figure beside its standard deviation over the splits. The means over the sets come first."""
    overall = means.mean().to_frame("mean").T
    if len(means) == len(printed.ENSEMBLES):
        overall.update(_as_printed(printed.ENSEMBLES_MEAN.to_frame("mean").T))
    table = pd.concat([overall, means])
    columns = {
        f"{title} {model}{kind}": table[figure + kind, model]
        for figure, title in (("mae", "MAE"), ("tau", "τ"))
        for model in ("NLM, printed", "Paper, printed", *MODELS)
        for kind in ("", " sd")
        if (figure + kind, model) in table
    }
    return pd.DataFrame(columns).reset_index(names="data")


def weight_profiles(results: pd.DataFrame) -> pd.DataFrame:
    """The weights at n = 20 of each data set and OWA model, with their spread over the splits."""
    owas = results[results["method"] != "NLM"]
    ranked = owas.melt(["data", "method"], WEIGHTS, "rank", "weight")
    return averaged(ranked.assign(rank=ranked["rank"].str[1:].astype(int)), ["data", "method", "rank"], ["weight"])


def _by_set(results: pd.DataFrame, figure: str) -> pd.DataFrame:
    return results.assign(orness=orness(results[WEIGHTS])).pivot_table(figure, "data", "method", sort=False)


def weights(results: pd.DataFrame) -> Findings:
    leaning, profiles = _by_set(results, "orness"), weight_profiles(results)

    def summary(model: str) -> str:
        return (
            f"The weights lean to the better members (orness above 0.5) on {(leaning[model] > 0.5).sum()} of "
            f"{len(leaning)} sets. Orness runs from {leaning[model].min():.2f} to {leaning[model].max():.2f}."
        )

    return Findings(
        "Figure 4 is a plot. The text says that on most sets the operator is maximum-like: an ensemble is worse than "
        "its best member, but better than the average one.",
        summary("Paper"),
        summary("Default"),
        "The paper's model can credit a large ensemble only through its best members, which pushes the weights up the "
        "ranks. Our default has size terms for that. The large chart's bands show one standard deviation between the "
        "data sets." + " The small charts' bands show one between the splits of a set." * ("weight sd" in profiles),
        profiles,
    )


def members(results: pd.DataFrame) -> Findings:
    leaning, agreement = _by_set(results, "orness"), _by_set(results, "member_tau")

    def summary(model: str) -> str:
        return (
            f"Orness is {leaning[model]['pendigits']:.2f} on pendigits and {leaning[model]['zoo']:.2f} on zoo. "
            f"On average over {len(agreement)} sets, its scores agree with the members' true accuracies at Kendall's "
            f"τ = {agreement[model].mean():.2f}."
        )

    return Findings(
        "Figure 5 is a plot. By the text, most members are good on pendigits, and the top ranks get the weight. On zoo "
        "many are poor, and the middle ranks get it.",
        summary("Paper"),
        summary("Default"),
        "Our members are not the paper's, so the two sets need not show its contrast. A learned score is a member's "
        "worth in a vote, not its own accuracy: one that errs differently from the rest can be worth more.",
        leaning[MODELS[1:]].add_prefix("Orness ").join(agreement.add_prefix("Scores' τ ")).reset_index(),
    )


def pruning_gains(results: pd.DataFrame) -> pd.DataFrame:
    """Each choice's accuracy on each data set, in points above that of all 61 members."""
    accuracy = 100 * results.pivot_table("accuracy", "data", "method", sort=False)
    return accuracy.drop(columns="All 61").sub(accuracy["All 61"], axis=0)


def pruning(results: pd.DataFrame) -> Findings:
    gains = pruning_gains(results).assign(**{"All 61": 0.0})

    def against(model: str, rival: str, name: str) -> str:
        lead = gains[model] - gains[rival]
        clear = abs(lead.mean()) > stdtrit(len(lead) - 1, 0.975) * lead.sem()
        verdict = "is not clearly apart from" if not clear else "beats" if lead.mean() > 0 else "loses to"
        return f"{verdict} {name} ({lead.mean():+z.1f} ± {lead.sem():.1f})"

    def summary(model: str) -> str:
        rivals = {"All 61": "all 61 members", "Best members": "the individually best", "NLM": "the NLM's choice"}
        parts = [against(model, rival, name) for rival, name in rivals.items()]
        return f"Its choice {parts[0]}, {parts[1]}, and {parts[2]}."

    return Findings(
        "Pruning is the paper's motive for predicting an ensemble's accuracy, but it does not test it. Our figures are "
        "points of accuracy, with their standard error over the data sets.",
        summary("Paper"),
        f"{summary('Default')} It {against('Default', 'No pairs', 'the same model without pair effects')}.",
        f"The best choice on average is “{gains.mean().idxmax()}”. The models see only the accuracy of 1,000 random "
        "ensembles, and “Best seen” is the best of those. “Best members” ranks the members by their own accuracy, "
        "which the models never see, and takes the best number of them; “Best member” takes one. An OWA too ranks "
        "members one by one. Only the default's pair effects can see who complements whom, and “No pairs” is the "
        "default without them. Members are trained, chosen and judged on three separate sets of rows.",
        averaged(results, ["data", "method"], ["accuracy", "size"]),
    )
