"""The scikit-learn models that the papers compare with. They see a window as one flat row."""

from typing import Any

from sklearn import dummy, ensemble, neighbors, svm
from sklearn.calibration import CalibratedClassifierCV

# The most rows that each is fitted on; the kernel and neighbour methods scale badly.
ESTIMATORS = {
    "forest": 100_000,
    "svm": 10_000,
    "boosting": 500_000,
    "vote": 30_000,
    "trivial": 500_000,
}


def build_estimator(model: str, regression: bool, seed: int) -> Any:
    kind = "Regressor" if regression else "Classifier"
    forest = getattr(ensemble, f"RandomForest{kind}")(
        50, min_samples_leaf=3, max_features="sqrt", random_state=seed
    )
    # Without the penalty, a class of a few dozen rows makes the boosting diverge.
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")(
        l2_regularization=1.0, early_stopping=False, random_state=seed
    )
    voters = [
        ("forest", forest),
        ("boosting", boosting),
        ("knn", getattr(neighbors, f"KNeighbors{kind}")(algorithm="brute")),
    ]
    return {
        "forest": forest,
        "boosting": boosting,
        "svm": svm.SVR() if regression else CalibratedClassifierCV(svm.SVC(), cv=2, ensemble=False),
        "vote": ensemble.VotingRegressor(voters)
        if regression
        else ensemble.VotingClassifier(voters, voting="soft"),
        "trivial": getattr(dummy, f"Dummy{kind}")(),
    }[model]
