"""NumPyro's NUTS on the default bag model, as a script: `python numpyro_peer.py PROBLEM.npz RESULTS.npz`.

It runs in an environment of its own and imports nothing from the project. The bags have one size, the outcome is
standardised, and the priors' discrete parameters are summed out, since NUTS cannot draw them.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import gammaln, logsumexp
from numpyro.infer import MCMC, NUTS


def free(name, size=None):
    return numpyro.sample(name, dist.ImproperUniform(dist.constraints.real, (), () if size is None else (size,)))


def model(given):
    members, size = given["members"], given["members"].shape[1]
    log_spread, scores = free("log_spread"), free("scores", int(members.max()) + 1)
    powers = jnp.array([2.0, 4.0, 8.0])
    reach = jnp.exp(log_spread + (gammaln(1 / powers) - gammaln(3 / powers)) / 2)
    by_shape = len(scores) * (jnp.log(powers / reach) - gammaln(1 / powers))
    by_shape -= jnp.stack([((scores / reach[k]) ** power).sum() for k, power in enumerate((2, 4, 8))])
    numpyro.factor("score_prior", logsumexp(by_shape) + 3 * log_spread - 2 * jnp.log(size + jnp.exp(2 * log_spread)))

    z = free("z", size - 1)
    numpyro.factor("operator_prior", logsumexp(given["log_weights"] - given["precisions"] @ z**2 / 2))
    raw = jax.nn.softplus(3.0 + given["waves"] @ z) * jnp.exp(given["tilts"] @ z)
    weights = raw / raw.sum()
    numpyro.deterministic("orness", weights @ jnp.linspace(0, 1, size))

    intercept = numpyro.sample("intercept", dist.Normal(0, 100))
    numpyro.deterministic("levels", intercept + scores)
    scale = given["least_noise"] + jnp.exp(numpyro.sample("log_scale", dist.Normal(-1, 5)))
    tail = 2 + jnp.exp(numpyro.sample("log_tail", dist.Normal(3, 1.3)))
    numpyro.sample("y", dist.StudentT(tail, intercept + jnp.sort(scores[members]) @ weights, scale), obs=given["y"])


if __name__ == "__main__":
    given = dict(np.load(sys.argv[1]))
    compiling = []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, seconds, **_: compiling.append(seconds) if "/compile/" in event else None
    )
    start = time.process_time()
    chains = MCMC(
        NUTS(model), num_warmup=500, num_samples=1000, num_chains=2, chain_method="sequential", progress_bar=False
    )
    chains.run(jax.random.key(0), given)
    drawn = {name: np.asarray(values) for name, values in chains.get_samples(group_by_chain=True).items()}
    seconds = time.process_time() - start
    np.savez(sys.argv[2], orness=drawn["orness"], levels=drawn["levels"], seconds=[seconds, seconds - sum(compiling)])
