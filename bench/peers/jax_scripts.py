"""JAX on one core in float64: jit and scan, with runs in turn or vectorised over seeds."""

import os
from collections.abc import Callable, Iterator
from typing import Any

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["JAX_ENABLE_X64"] = "1"

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from fastrl.kernels.array_types import Floats

from ..suite.workloads import Workload
from ..suite.worlds import Arms, Maze
from . import Outcome, Peer, scored, warmup_arms

CHUNK = 4096  # maze steps between looks at whether the episodes are done
# CHOICE[mask, j], for j uniform in 0..11, is a uniform pick among the actions whose bit is set.
CHOICE = np.array([np.resize([a for a in range(4) if m >> a & 1] or [0], 12) for m in range(16)])


def _compiled(run: Callable[..., Any], *arrays: Any) -> Callable[[int], Any]:
    """Compile ``run(key, *arrays)``, to be called with a seed."""
    arrays = tuple(map(jnp.asarray, arrays))
    program = jax.jit(lambda seed, *rest: run(jax.random.key(seed), *rest)).lower(0, *arrays)
    call = program.compile()
    return lambda seed: jax.device_get(call(seed, *arrays))


def maze_peers(workload: Workload, maze: Maze) -> Iterator[Peer]:
    """Q-learning. No episode is cut at max_steps, which the workloads' do not reach."""
    agent, (table, start, goal) = workload.agent, maze.moves()
    if agent.kind != "q-learning":
        return

    def step(state: Any, bits: Any) -> Any:
        q, s, episodes, steps = state
        row = q[s]
        mask = ((row == row.max()) * np.array([1, 2, 4, 8])).sum()
        a = jnp.asarray(CHOICE)[jnp.where(bits < int(agent.epsilon * 2**32), 15, mask), bits % 12]
        n = jnp.asarray(table, int)[s, a]
        done = n == goal
        target = jnp.where(done, 1.0, maze.maze.step_reward + agent.discount * q[n].max())
        q = q.at[s, a].add(agent.learning_rate * (target - row[a]))
        steps += episodes < workload.length
        return (q, jnp.where(done, start, n), episodes + done, steps), None

    def learn(key: Any) -> Any:
        def chunk(state: Any) -> Any:
            bits = jax.random.bits(jax.random.fold_in(key, state[3]), (CHUNK,), jnp.uint32)
            return lax.scan(step, state, bits)[0]

        begun = jnp.zeros(table.shape), start, 0, 0
        return lax.while_loop(lambda state: state[2] < workload.length, chunk, begun)[3]

    call = _compiled(learn)

    def run(seed: int) -> Outcome:
        steps = int(call(seed))
        return Outcome(CHUNK * -(-steps // CHUNK), np.array([steps]))

    yield Peer("JAX", run)


def arms_peers(workload: Workload, world: Arms) -> Iterator[Peer]:
    """UCB1. JAX's Thompson sampling is several times slower than NumPy's, so it is left out."""
    if workload.agent.kind != "ucb1":
        return
    steps, means = workload.length, world.means
    seeds = min(workload.seeds, max(1, 1_000_000 // (steps * len(means))))

    def step(state: Any, data: Any) -> Any:
        (pulls, wins), (c, u) = state, data
        arm = jnp.argmax(jnp.where(pulls > 0, (wins + c * jnp.sqrt(pulls)) / pulls, jnp.inf))
        return (pulls.at[arm].add(1), wins.at[arm].add(u < jnp.asarray(means)[arm])), None

    def play(key: Any, widths: Any) -> Any:
        def one(key: Any) -> Any:
            data, zeros = (widths, jax.random.uniform(key, (steps,))), jnp.zeros(len(means))
            return lax.scan(step, (zeros, zeros), data)[0][0] @ (means.max() - means)

        return lax.map(one, jax.random.split(key, seeds))

    call = _compiled(play, np.sqrt(workload.agent.c * np.log(np.arange(steps).clip(1))))
    yield Peer("JAX", lambda seed: Outcome(seeds * steps, call(seed)))


def linear_peers(agent: Any, x: Floats, rewards: Floats, seeds: int) -> Iterator[Peer]:
    """LinUCB. Each vectorised seed gets its own copy of the rows, or JAX would run just one."""
    if agent.kind != "lin-ucb":
        return
    (steps, arms), d, batch = rewards.shape, x.shape[1], agent.batch
    rows = jnp.arange(batch)

    def absorb(state: Any, u: Any, xi: Any, a: Any) -> Any:
        return state.at[a].add(-jnp.outer(u, u[:d] / (1 + u[:d] @ xi)))

    def rank1(state: Any, data: Any) -> Any:
        xi, a, reward = data
        return absorb(state, (state[a] @ xi).at[d].add(-reward), xi, a), None

    def block(state: Any, data: Any) -> Any:  # state[k] is A^-1, with θ as an extra row
        xb, rb, forced = data
        z = (state.reshape(-1, d) @ xb.T).reshape(arms, d + 1, batch)
        a = jnp.argmax(z[:, d] + agent.alpha * jnp.sqrt((z[:, :d] * xb.T).sum(1)), axis=0)
        a = jnp.where(forced < 0, a, forced)
        if batch > 1:
            return lax.scan(rank1, state, (xb, a, rb[rows, a]))[0], a
        return absorb(state, z[a[0], :, 0].at[d].add(-rb[0, a[0]]), xb[0], a[0]), a

    def play(x: Any, rewards: Any) -> Any:
        forced = warmup_arms(agent, steps, arms).reshape(-1, batch)
        blocks = x.reshape(-1, batch, d), rewards.reshape(-1, batch, arms), forced
        prior = jnp.tile(jnp.eye(d + 1, d) / agent.ridge, (arms, 1, 1))
        return lax.scan(block, prior, blocks)[1].ravel()

    one = _compiled(lambda _, *table: play(*table), x, rewards)
    yield Peer("JAX", lambda seed: scored(rewards, one(seed)))
    if (copies := min(seeds, 32)) > 1 and arms * d * d <= 4096:  # larger models leave the cache
        tables = (np.tile(array, (copies, 1, 1)) for array in (x, rewards))
        many = _compiled(lambda _, *table: jax.vmap(play)(*table), *tables)
        yield Peer("JAX, vmap", lambda seed: scored(rewards, many(seed)))
