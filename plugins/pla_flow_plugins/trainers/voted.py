from pla_flow.toolkit import Returns
from pla_flow_plugins.trainers.averaged import Averaged


class Voted(Averaged, name="voted"):
    """Freund and Schapire's vote: each weight vector of `pla` gets one vote for each step that it lasted.

    It runs all its epochs: with no limit set, `max_epochs: 20`. Predicting costs one score for each update,
    so on large data prefer `averaged`, which does about as well.
    """

    for_teaching = True

    returns: Returns = "vote"
