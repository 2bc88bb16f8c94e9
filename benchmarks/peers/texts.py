import sys

import joblib
import polars as pl
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier

table, words = pl.read_csv(sys.argv[1]), CountVectorizer(binary=True, min_df=2)
X, y = words.fit_transform(table["text"].to_list()), table["label"].to_numpy()
model = SGDClassifier(max_iter=10, tol=None).fit(X, y)
joblib.dump((words, model), "texts.joblib")
print(model.score(X, y))
