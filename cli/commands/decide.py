from .. import options
from ..output import progress_bar

SETTINGS = options.TAKES_STATEMENT


def command(
    statement: options.Statement,
    assume: options.Assume = None,
    let: options.Let = None,
    states: options.States = None,
    actions: options.Actions = None,
    gamma: options.Discounts = None,
    mdp: options.Models = None,
    seconds: options.Seconds = None,
    instances: options.Instances = None,
    require: options.Require = None,
    plot: options.Plot = None,
    save: options.Save = None,
    latex: options.Latex = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> int:
    """Prove a statement, refute it, or say how close the search came."""
    from ...experiments import decide
    from ..evidence import Outputs, print_result

    outputs = Outputs(json, latex, plot, save)
    with progress_bar("Searching") as progress:
        result = decide(
            statement,
            assume or (),
            options.abbreviations(let),
            states=states,
            actions=actions,
            gamma=gamma,
            mdp=mdp,
            seconds=seconds,
            instances=instances,
            seed=seed,
            jobs=options.job_count(jobs),
            scheduler=scheduler,
            progress=progress,
        )
    outputs.deliver(result.to_json(), [result], lambda: print_result(result))
    return int(result.fails or (require is not None and result.verdict != require))
