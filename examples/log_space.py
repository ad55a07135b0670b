"""A plain HMM in log space. Test it with: hmmproof conform examples/log_space.py:answer"""

import numpy as np

log_sum = np.logaddexp.reduce

VARIANTS = {
    "batch",
    "end",
    "full",
    "gaussian",
    "likelihoods",
    "log_likelihoods",
    "missing",
    "varying",
}
KNOWN = VARIANTS | {"best_paths", "draws", "gradient", "invalid"}


def answer(case):
    """Takes a case's input, and returns whichever quantities it has."""
    if not set(case["features"]) <= KNOWN:
        return {}
    with np.errstate(divide="ignore"):
        return solve(case)


def solve(case):
    n = len(case["initial"])
    start, stop = np.log(case["initial"]), np.log(case.get("end", np.ones(n)))
    emitted = log_emissions(case, n)
    lengths = case.get("lengths", [len(emitted)])
    moves = np.broadcast_to(np.log(case["transition"]), (max(lengths) - 1, n, n))
    sequences = np.split(emitted, np.cumsum(lengths)[:-1])

    parts = [one_sequence(start, moves[: len(b) - 1], b, stop) for b in sequences]
    result = {}
    for name in min(parts, key=len):
        values = [part[name] for part in parts]
        result[name] = np.concatenate(values) if np.ndim(values[0]) else sum(values)
    if "gamma" in result:
        result["xi_sum"] = result["xi"].sum(axis=0)
        result |= baum_welch(case, parts)
    if "gradient" in case["features"]:
        result |= gradient(case, start, moves, sequences, parts)
    if "draws" in case["features"]:
        random = np.random.default_rng()
        draws = [draw(part["log_alpha"], moves, stop, case["count"], random) for part in parts]
        result["draws"] = np.hstack(draws)
    if "best_paths" in case["features"]:
        result |= best_paths(start, moves, emitted, stop, case["k"])
    return result


def log_emissions(case, n):
    if "log_likelihoods" in case:
        return np.array(case["log_likelihoods"])
    if "likelihoods" in case:
        return np.log(case["likelihoods"])
    if "means" in case:
        return np.array(
            [log_densities(case, x) if x else np.zeros(n) for x in case["observations"]]
        )
    columns = np.log(case["emission"]).T
    if any(k is not None and not 0 <= k < len(columns) for k in case["observations"]):
        raise ValueError("a symbol is out of range")
    return np.array([np.zeros(n) if k is None else columns[k] for k in case["observations"]])


def matrices(case):
    given = np.array(case["covariances"])
    return given if given.ndim == 3 else given[:, :, None] * np.eye(given.shape[1])


def like_covariances(case, full):
    return full if "full" in case["features"] else full.diagonal(0, 1, 2)


def log_densities(case, x):
    deviations = np.subtract(x, case["means"])
    pulls = np.linalg.solve(matrices(case), deviations[:, :, None])[:, :, 0]
    log_determinants = np.linalg.slogdet(matrices(case))[1]
    return -((deviations * pulls).sum(1) + log_determinants + len(x) * np.log(2 * np.pi)) / 2


def weighted_points(case, parts):
    """Those that are not missing, and their gamma."""
    seen = [x is not None for x in case["observations"]]
    points = np.array([x for x in case["observations"] if x]).reshape(-1, len(case["means"][0]))
    return points, np.concatenate([part["gamma"] for part in parts])[seen]


def one_sequence(start, a, b, stop):
    alpha, beta = np.empty_like(b), np.empty_like(b)
    alpha[0] = start + b[0]
    for t in range(1, len(b)):
        alpha[t] = log_sum(alpha[t - 1][:, None] + a[t - 1], axis=0) + b[t]
    beta[-1] = stop
    for t in reversed(range(len(b) - 1)):
        beta[t] = log_sum(a[t] + b[t + 1] + beta[t + 1], axis=1)
    total = log_sum(alpha[-1] + stop)
    result = {"log_likelihood": total, "log_alpha": alpha, "log_beta": beta}
    if total == -np.inf:
        return result
    result["filtered"] = np.exp(alpha - log_sum(alpha, axis=1, keepdims=True))
    result["gamma"] = np.exp(alpha + beta - total)
    result["xi"] = np.exp(alpha[:-1, :, None] + a + (b + beta)[1:, None, :] - total)
    result["path"], result["path_log_probability"] = viterbi(start, a, b, stop)
    return result


def viterbi(start, a, b, stop):
    delta, pointers = np.empty_like(b), np.zeros(b.shape, int)
    delta[0] = start + b[0]
    for t in range(1, len(b)):
        scores = delta[t - 1][:, None] + a[t - 1]
        pointers[t], delta[t] = scores.argmax(axis=0), scores.max(axis=0) + b[t]
    path = np.full(len(b), np.argmax(delta[-1] + stop))
    for t in reversed(range(len(b) - 1)):
        path[t] = pointers[t + 1, path[t + 1]]
    return path, np.max(delta[-1] + stop)


def baum_welch(case, parts):
    gammas, xis = [part["gamma"] for part in parts], [part["xi"] for part in parts]
    update = {"new_initial": normalised(sum(gamma[0] for gamma in gammas), 0)}
    if not {"end", "varying"} & set(case["features"]):
        update["new_transition"] = normalised(np.concatenate(xis).sum(axis=0), case["transition"])
    if "emission" in case:
        counts = np.concatenate(gammas).T @ shown(case)
        update["new_emission"] = normalised(counts, case["emission"])
    if "means" in case:
        points, weights = weighted_points(case, parts)
        means, covariances = np.array(case["means"]), matrices(case)
        for i in np.flatnonzero(weights.sum(axis=0)):
            shares = weights[:, i] / weights[:, i].sum()
            means[i] = shares @ points
            deviations = points - means[i]
            covariances[i] = (deviations.T * shares) @ deviations
        update |= {"new_means": means, "new_covariances": like_covariances(case, covariances)}
    return update


def shown(case):
    return np.array(case["observations"])[:, None] == np.arange(len(case["emission"][0]))


def normalised(counts, old):
    sums = counts.sum(axis=-1, keepdims=True)
    return np.where(sums == 0, old, counts / np.where(sums == 0, 1, sums))


def gradient(case, start, moves, sequences, parts):
    """Each use of an entry leaves what comes before it times what comes after."""
    by_start, by_move, by_stop, by_step = 0, np.zeros(moves.shape), 0, []
    for b, part in zip(sequences, parts, strict=True):
        forth, back = part["log_alpha"], part["log_beta"] - part["log_likelihood"]
        by_start += np.exp(b[0] + back[0])
        by_move[: len(b) - 1] += np.exp(forth[:-1, :, None] + (b + back)[1:, None, :])
        by_stop += np.exp(forth[-1] - part["log_likelihood"])
        predicted = log_sum(forth[:-1, :, None] + moves[: len(b) - 1], axis=1)
        logs = "log_likelihoods" in case or "means" in case
        by_step.append(part["gamma"] if logs else np.exp(np.vstack([start, predicted]) + back))
    found = {"gradient_initial": by_start, "gradient_end": by_stop}
    found["gradient_transition"] = by_move if "varying" in case["features"] else by_move.sum(axis=0)
    if "means" not in case:
        by_step = np.concatenate(by_step)
        return found | {
            "gradient_emission": by_step.T @ shown(case) if "emission" in case else by_step
        }
    (points, weights), inverses = weighted_points(case, parts), np.linalg.inv(matrices(case))
    pulls = np.einsum("ide,tie->tid", inverses, points[:, None] - case["means"])
    terms = (pulls[..., None] * pulls[:, :, None] - inverses) / 2
    found["gradient_means"] = np.einsum("ti,tid->id", weights, pulls)
    found["gradient_covariances"] = like_covariances(
        case, np.einsum("ti,tide->ide", weights, terms)
    )
    return found


def draw(alpha, moves, stop, count, random):
    """From the last state back. The largest of logs plus Gumbel noise is a draw from them."""
    paths, onward = np.empty((count, len(alpha)), int), stop
    for t in reversed(range(len(alpha))):
        paths[:, t] = (alpha[t] + onward + random.gumbel(size=(count, len(stop)))).argmax(axis=1)
        onward = moves[t - 1].T[paths[:, t]] if t else None
    return paths


def best_paths(start, moves, b, stop, k):
    def best(lists, logs):
        scored = [(s + logs[i], path) for i, own in enumerate(lists) for s, path in own]
        return sorted((entry for entry in scored if entry[0] > -np.inf), reverse=True)[:k]

    lists = [[(score, [j])] for j, score in enumerate(start + b[0])]
    for t in range(1, len(b)):
        columns = (moves[t - 1] + b[t]).T
        lists = [
            [(s, [*path, j]) for s, path in best(lists, logs)] for j, logs in enumerate(columns)
        ]
    scores, paths = zip(*best(lists, stop), strict=True)
    return {"best_paths": paths, "best_log_probabilities": scores}
