import sys

import joblib
import polars as pl
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

table = pl.read_csv(sys.argv[1])
svm = SGDClassifier(learning_rate="invscaling", eta0=1, max_iter=10, tol=None)
grid = {"sgdclassifier__alpha": [float(value) for value in sys.argv[2:]]}
search = GridSearchCV(make_pipeline(SimpleImputer(), StandardScaler(), svm), grid, scoring="roc_auc", n_jobs=-1)
search.fit(table.drop("label").to_numpy(), table["label"].to_numpy())
joblib.dump(search.best_estimator_, "best.joblib")
print(search.best_score_)
