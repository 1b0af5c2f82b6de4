from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import cosine_similarity

import hdabench


class Relative(hdabench.Method):
    """One classifier for both domains, on each row's similarities to its own class means."""

    grid = {"alpha": [0.01, 0.1, 1.0, 10.0]}
    alpha: float = 1.0

    def fit_predict(self, problem):
        def relative(rows, X, y):
            return cosine_similarity(rows, [X[y == c].mean(axis=0) for c in problem.classes])

        source, target = (problem.X_source, problem.y_source), (problem.X_target, problem.y_target)
        rows = [*relative(problem.X_source, *source), *relative(problem.X_target, *target)]
        ridge = RidgeClassifier(self.alpha).fit(rows, [*problem.y_source, *problem.y_target])
        return ridge.predict(relative(problem.X_unlabeled, *target))
