"""STN, SSAN and JMEA against their formulas, written with loops and trained by plain autograd."""

import math

import numpy as np
import pytest
from scipy.stats import kstest, truncnorm

torch = pytest.importorskip("torch")

from hdabench import Problem, load_method  # noqa: E402
from hdabench.synthetic import easy_problem  # noqa: E402
from hdabench_plugins.methods.deep import network, products  # noqa: E402


def layer(x, weight, bias):
    return torch.nn.functional.leaky_relu(x @ weight + bias, 0.2)


def encode(X, layers):
    v = layer(layer(torch.tensor(X), *layers[0]), *layers[1])
    return v / v.norm(dim=1, keepdim=True)


def cross_entropy(p, labels):
    return -sum(row[label].log() for row, label in zip(p, labels, strict=True)) / len(labels)


def gap(a, b):
    return ((a - b) ** 2).sum()


def domain_gaps(S, L, U, ys, yl, votes):
    total = gap(S.mean(0), torch.cat([L, U]).mean(0))
    for c in np.unique(ys):
        weighted = L[yl == c].sum(0) + sum(v * z for v, z in zip(votes[:, c], U, strict=True))
        total = total + gap(S[ys == c].mean(0), weighted / (sum(yl == c) + votes[:, c].sum()))
    return total


def stn_loss(method, S, L, U, ys, yl, heads, step):
    p = layer(torch.cat([S, L]), *heads[0]).softmax(1)
    votes = step / method.steps * layer(U, *heads[0]).softmax(1)
    return cross_entropy(p, [*ys, *yl]) + method.beta * domain_gaps(S, L, U, ys, yl, votes)


def jmea_loss(method, S, L, U, ys, yl, heads, step):
    q, p = (lambda z, head=head: layer(z, *head).softmax(1) for head in heads)
    r = step / method.steps
    k = math.floor(min(1, (step + method.head_start) / method.steps) * len(U))
    U_q, U_p = (U[head(U).amax(1).argsort(descending=True)[:k]] for head in (q, p))
    within = gap(L.mean(0), U_p.mean(0))
    for c in np.unique(ys):
        votes = r * p(U_p)[:, c]
        within = within + gap(L[yl == c].mean(0), votes @ U_p / (1 + votes.sum()))
    across = domain_gaps(S, L, U_q, ys, yl, r * q(U_q))
    return (
        cross_entropy(p(torch.cat([S, L])), [*ys, *yl])
        + method.target_weight * cross_entropy(q(L), yl)
        + method.beta * (method.across * across + method.within * within)
    )


def ssan_loss(method, S, L, U, ys, yl, heads, step):
    logits_s, logits_l, logits_u = (layer(z, *heads[0]) for z in (S, L, U))
    classes = np.unique(ys)
    prototypes = torch.stack([torch.cat([S[ys == c], L[yl == c]]).mean(0) for c in classes])
    nearest = torch.stack([torch.cosine_similarity(z, prototypes).argmax() for z in U])
    soft = centroid = 0
    for c in classes:
        q = (logits_s[ys == c] / method.temperature).softmax(1).mean(0)
        soft = soft - (q * (logits_l[yl == c].softmax(1) + 1e-5).log()).sum(1).mean()
        target = torch.cat([L[yl == c], U[(nearest == c) & (logits_u.argmax(1) == c)]])
        s, t, both = (z.mean(0) for z in (S[ys == c], target, torch.cat([S[ys == c], target])))
        centroid = centroid + gap(s, t) + gap(s, both) + gap(t, both)
    kappa = 2 / (1 + math.exp(-10 * step / method.steps)) - 1
    Z = torch.cat([S, L, U])
    D = torch.sigmoid(((1 + kappa) * Z.detach() - kappa * Z) @ heads[1].weight + heads[1].bias)
    domain = -torch.cat([D[: len(S)], 1 - D[len(S) :]]).log().mean()
    return (
        cross_entropy(logits_s.softmax(1), ys)
        + (1 - method.alpha) * cross_entropy(logits_l.softmax(1), yl)
        + method.alpha * soft
        + method.beta * centroid
        + method.gamma * domain
    )


def plain_fit(name, method, problem):
    """The loss of each step, and the final scores of the unlabelled rows."""
    source, target, heads = method.initial_layers(problem)
    layers = [*source, *target, *heads]
    parameters = [values.requires_grad_() for pair in layers for values in pair]
    if name == "ssan":
        optimizer = torch.optim.SGD(parameters, method.learning_rate, 0.9, nesterov=True)
        penalised = parameters
    else:
        optimizer = torch.optim.Adam(parameters, method.learning_rate)
        penalised = [pair.weight for pair in layers]
    loss_of = {"stn": stn_loss, "jmea": jmea_loss, "ssan": ssan_loss}[name]
    labels = problem.source_codes, problem.target_codes
    losses = []
    for step in range(method.steps):
        S = encode(problem.X_source, source)
        L, U = encode(problem.X_target, target), encode(problem.X_unlabeled, target)
        loss = loss_of(method, S, L, U, *labels, heads, step)
        optimizer.zero_grad()
        (loss + method.weight_decay / 2 * sum((w**2).sum() for w in penalised)).backward()
        optimizer.step()
        losses.append(loss.item())
    return losses, layer(encode(problem.X_unlabeled, target), *heads[0]).detach().numpy()


def unbalanced_problem():
    """Unit rows with many zeros and an all-zero column; hidden layers span two blocks."""
    easy, _ = easy_problem(widths=(130, 12), source_labels=5, unlabeled=6, noise=0.6)
    Xs, Xl, Xu = (
        np.maximum(X, 0) * (np.arange(X.shape[1]) != 3)
        for X in (easy.X_source, easy.X_target, easy.X_unlabeled)
    )
    Xs, Xl, Xu = (X / np.linalg.norm(X, axis=1, keepdims=True) for X in (Xs, Xl, Xu))
    return Problem(Xs[2:], easy.y_source[2:], Xl[1:], easy.y_target[1:], Xu)


@pytest.mark.parametrize(
    ("name", "product", "parameters"),
    [
        ("stn", products.DenseProduct, {}),
        ("stn", products.SparseProduct, {}),
        ("jmea", products.DenseProduct, {"head_start": 3, "across": 2}),
        ("ssan", products.DenseProduct, {}),
        ("ssan", products.SparseProduct, {}),
        ("ssan", products.GramProduct, {}),
    ],
)
def test_training_follows_the_plain_formulas(name, product, parameters, monkeypatch):
    monkeypatch.setattr(network.EncoderNetwork, "precision", lambda self: torch.float64)
    monkeypatch.setattr(
        "hdabench_plugins.methods.deep.encoders.cheapest_product",
        lambda rows, weight, _: product(rows, weight),
    )
    problem = unbalanced_problem()
    method = load_method(name, steps=8, dimensions=16, beta=0.05, weight_decay=0.02, **parameters)
    losses, scores = plain_fit(name, method, problem)
    method.fit(problem)
    np.testing.assert_allclose(method.objective_, losses, rtol=1e-8)
    np.testing.assert_allclose(method.scores(problem.X_unlabeled), scores, atol=1e-8)


@pytest.mark.parametrize(
    ("shape", "density", "linear_updates", "expected"),
    [
        ((20, 400), 1, True, products.GramProduct),
        ((20, 400), 1, False, products.DenseProduct),
        ((20, 400), 0.1, False, products.SparseProduct),
        ((400, 20), 1, True, products.DenseProduct),
    ],
)
def test_the_first_layer_takes_its_cheapest_exact_form(shape, density, linear_updates, expected):
    rows = torch.tensor(np.random.default_rng(0).random(shape) < density, dtype=torch.float32)
    product = products.cheapest_product(rows, torch.ones(shape[1], 4), linear_updates)
    assert isinstance(product, expected)


@pytest.mark.parametrize("shape", [(37, 50, 21), (1, 5, 3), (4, 1, 3), (4, 5, 1)])
def test_the_fast_product_takes_transposed_matrices(shape):
    rng = np.random.default_rng(0)
    A, B = (rng.normal(size=size).astype(np.float32) for size in (shape[:2], shape[1:]))
    for orders in ["CC", "CF", "FC", "FF"]:
        result = products.matmul(*map(torch.from_numpy, (A.copy(orders[0]), B.copy(orders[1]))))
        assert result.is_contiguous(), "the fused optimisers ignore strides"
        np.testing.assert_allclose(result.numpy(), A @ B, atol=1e-4)


def test_initial_weights_are_truncated_normals():
    _, _, (target_head, shared_head) = load_method("jmea").initial_layers(easy_problem()[0])
    for head, std in [(target_head, 0.02), (shared_head, 0.01)]:
        assert head.weight.abs().max() <= 2 * std
        assert kstest(head.weight.ravel().numpy(), truncnorm(-2, 2, scale=std).cdf).pvalue > 0.01
