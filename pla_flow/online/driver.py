"""From a rule and rows to a Fit: trains, takes the model to return, and checks it."""

import numpy as np

from pla_flow.components.context import Context
from pla_flow.components.fit import Fit
from pla_flow.components.model import Model
from pla_flow.data.dataset import Dataset
from pla_flow.errors import StepError
from pla_flow.online import orders
from pla_flow.online.early_stopping import EarlyStopper
from pla_flow.online.options import OnlineOptions
from pla_flow.online.problem import makes_no_mistake
from pla_flow.online.training import Training


def train_online(options: OnlineOptions, data: Dataset, context: Context) -> Fit[Model]:
    # Drawn first, so that the order of visits does not depend on `init` or on the trainer.
    is_shuffled = orders.kind_of(options.order) >= orders.SHUFFLE_ONCE
    rng_state = int(context.rng.bit_generator.random_raw() >> 2) if is_shuffled else 0
    stopper = EarlyStopper(options, data, context) if options.early_stopping else None
    if options.kernel or options.returns == "pocket":
        context.check_rows()

    with np.errstate(over="ignore", invalid="ignore"):
        training = Training(options, stopper.trained if stopper else data, context, rng_state)
        stop = training.run(stopper)
        # A missing or infinite cell spoils its row's score, so a loop that has met every row has checked them all.
        if stopper or not training.met_every_row:
            context.check_rows()
        model = training.model()
        details = training.details()
        history = training.recorder.history
        if stopper:
            model, details = stopper.best(model, details, training.epochs)
            history = stopper.renumbered(history)
        _refuse_divergence(options, model, data)
        is_proved = stop == "converged" and not stopper and training.clean_epoch_is_proof
        converged = is_proved or makes_no_mistake(options, model, data)

    if stop in ("converged", "finished"):
        short_of_it = "early_stopping" if stopper else "finished"
        stop = "converged" if converged else short_of_it
    return Fit(
        model,
        stop=stop,
        converged=converged,
        details=details,
        mistakes_by_epoch=training.mistakes_by_epoch(),
        history=history,
        checkpoint=training.checkpoint(),
        updates=training.updates,
        epochs=training.epochs,
    )


def _refuse_divergence(options: OnlineOptions, model: Model, data: Dataset) -> None:
    if options.diverged_at == np.inf:
        return
    sample = data.features.take(np.arange(0, len(data), 1 + len(data) // 100))
    size = np.median(np.abs(model.score_features(sample)))
    if not size < options.diverged_at:
        raise StepError(
            f"{options} diverged: its scores have grown to about {size:.2g}. "
            "Scale the features (`transform: standardize`) or lower the step size."
        )
