import sys

import vowpalwabbit

settings = "--passes 10 --cache --kill_cache --holdout_off --loss_function logistic --quiet -f texts.model"
vowpalwabbit.Workspace(f"-d {sys.argv[1]} {settings}").finish()
