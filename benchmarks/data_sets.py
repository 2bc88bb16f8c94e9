"""The 13 public data sets on which accuracy is compared, with their label columns."""

SETS = {
    "adult": ("adult.data", 14),
    "titanic": ("titanic_train.csv", "Survived"),
    "spambase": ("spambase.data", "spam"),
    "sonar": ("sonar.all-data", 60),
    "banknote": ("data_banknote_authentication.txt", 4),
    "wdbc": ("wdbc_kaggle.csv", "diagnosis"),
    "pima": ("pima_diabetes.csv", "Outcome"),
    "ionosphere": ("ionosphere.csv", 34),
    "raisin": ("Raisin_Dataset.xlsx", "Class"),
    "credit_data": ("more/credit_data.csv", "Status"),
    "mlc_churn": ("more/mlc_churn.csv", "churn"),
    "attrition": ("more/attrition.csv", "Attrition"),
    "lending_club": ("more/lending_club.csv", "Class"),
}
