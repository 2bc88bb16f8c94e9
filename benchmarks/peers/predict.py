import sys

import joblib
import pandas as pd

model = joblib.load("model.joblib")
scores = model.decision_function(pd.read_csv(sys.argv[1])[model.feature_names_in_])
pd.DataFrame({"prediction": model.classes_[(scores > 0).astype(int)], "score": scores}).to_csv(
    "theirs.csv", index=False
)
