import sys
from functools import cache
from operator import attrgetter

from filelock import FileLock, Timeout
from fuzzysift.core.errors import Refusal
from fuzzysift.evaluation.methods import METHODS, PUBLISHED_SELECTOR
from fuzzysift.evaluation.names import CARD, MODEL
from fuzzysift.runtime import reasons
from fuzzysift.runtime.garbage import collect_seldom
from fuzzysift.runtime.launch import (
    launch,
    lift_default_rate_limit,
    stop_at_interrupt,
    why_it_ended,
)
from fuzzysift.runtime.leftovers import renew_leftovers
from fuzzysift.runtime.plan import LATER_OPTIONS, method_settings, plan_entries, stage
from fuzzysift.runtime.resources import GRID_MB, memory_mb, minutes, thread_count
from fuzzysift.settings import check_config

DATA = "data/{target}/{dataset}"
LOGS = "data/logs/{target}/{dataset}"
# The system frees this lock when a run is killed. Snakemake's own would be left behind.
RUN_LOCK = FileLock(".snakemake/fuzzysift.lock", blocking=False, thread_local=False)


def stop(message):
    sys.exit(f"fuzzysift: {message}")


try:
    CONFIG = check_config(config)
    ENTRIES = plan_entries(CONFIG)
except Refusal as refusal:
    stop(refusal)

if workflow.is_main_process:
    stop_at_interrupt()
    collect_seldom()


wildcard_constraints:
    target="default|paper",
    dataset="[a-z0-9_-]+",
    method="[a-z0-9_]+",
    variant="default|paper",
    selector="[a-z0-9_]+",


onstart:
    try:
        RUN_LOCK.acquire()
    except Timeout:
        stop("Another run is using this folder. Wait for it to end, then run the same command.")
    reasons.forget()


onerror:
    for line in why_it_ended():
        print(f"fuzzysift: {line}", file=sys.stderr)


def run_stage(*job):
    try:
        launch(*job)
    except Refusal as refusal:
        raise WorkflowError(str(refusal)) from None


def takes(**values):
    """A job's params as one dict. Snakemake compares separate ones as a set, without their names,
    and would miss `repeats` changing to the value of `folds`."""
    return lambda wildcards: {
        name: value(wildcards) if callable(value) else value.format(**wildcards)
        for name, value in values.items()
    }


def entry(wildcards):
    return ENTRIES[wildcards.target][wildcards.dataset]


def setting(path):
    """One value of a dataset's settings. A job reruns only when a value that it takes changes."""
    return lambda wildcards: attrgetter(path)(entry(wildcards).study)


def settings_of(method):
    """One method's settings. The name may be a wildcard in braces."""
    return lambda wildcards: method_settings(entry(wildcards).study, method.format(**wildcards))


def card_settings(wildcards):
    """None where no card is made."""
    return settings_of(CARD)(wildcards) if CARD in entry(wildcards).protocols else None


def counterpart_settings(wildcards):
    """Which of them is fitted is known only once the table has been read."""
    others = METHODS[wildcards.method].counterparts.values()
    return {name: settings_of(name)(wildcards) for name in others}


def method_stage(function):
    return lambda wildcards: stage(function, wildcards.method)


def fitting(function):
    return takes(
        stage=method_stage(function),
        method="{method}",
        seed=setting("seed"),
        settings=settings_of("{method}"),
        counterparts=counterpart_settings,
        protocols=lambda wildcards: entry(wildcards).protocols[wildcards.method],
    )


def methods_where(suits, but=None):
    return "|".join(name for name, method in METHODS.items() if suits(method) and name != but)


def options_without(*names):
    return lambda wildcards: entry(wildcards).table_options(*names)


def table_options(wildcards):
    return entry(wildcards).table_options()


def option(name, otherwise=None):
    """One option of a user's table."""
    return lambda wildcards: getattr(entry(wildcards).options, name, otherwise)


def subgroups_file(wildcards):
    return f"{DATA}/subgroups.parquet" if option("subgroup")(wildcards) else []


def table(*more):
    """The cleaned table's artifacts, and any others in the dataset's folder."""
    return {name: f"{DATA}/{name}.parquet" for name in ("features", "published", "rows", *more)}


def compiled(*estimators):
    return [ancient(f"data/kernels/{estimator}.parquet") for estimator in estimators]


def kernels_for(wildcards):
    factory = METHODS[wildcards.method].factories["classes"]
    return compiled(factory.partition(":")[2].partition(".")[0])


def as_published(wildcards):
    """Whether a job is for one of the papers' own variants."""
    method = METHODS.get(wildcards.get("method") or wildcards.get("selector"))
    return method.as_published if method else wildcards.get("variant") == "paper"


@cache
def prepare_run():
    lift_default_rate_limit(workflow.scheduling_settings)
    if workflow.is_main_process:
        renew_leftovers(workflow, ENTRIES)


def raw_files(wildcards):
    prepare_run()  # Every graph of jobs passes here, after Snakemake has opened its records.
    return [] if entry(wildcards).options else f"data/raw/{wildcards.dataset}.parquet"


def scores_for(wildcards):
    variant = "paper" if as_published(wildcards) else "default"
    return f"{DATA}/pca/{variant}/scores.parquet"


def model_predictions_for(wildcards):
    """They name the column that carries most of the model."""
    needed = METHODS[wildcards.method].inputs == "all but dominant"
    return f"{DATA}/predictions/{MODEL}.parquet" if needed else []


def all_predictions(wildcards):
    return [f"{DATA}/predictions/{method}.parquet" for method in entry(wildcards).protocols]


def published_seeds(wildcards):
    return 0 if entry(wildcards).options else entry(wildcards).study.published.seeds


def published_only(path, otherwise):
    """A setting that matters to the papers' variants alone."""
    return lambda wildcards: setting(path)(wildcards) if as_published(wildcards) else otherwise


def chain_seeds(wildcards):
    count = published_only("published.seeds", 1)(wildcards)
    return [entry(wildcards).study.seed + number for number in range(count)]


def in_folder(inputs, wildcards):
    """Snakemake does not fill in the wildcards of inputs that are unpacked."""
    return {
        name: expand(paths, **wildcards) if isinstance(paths, list) else paths.format(**wildcards)
        for name, paths in inputs.items()
    }


def section_inputs(wildcards):
    this = entry(wildcards)
    inputs = table("splits", "scores", "metrics", "assessment", "explanation")
    inputs["predictions"] = f"{DATA}/predictions/{MODEL}.parquet"
    if "without_dominant" in this.protocols:
        inputs["without_dominant"] = f"{DATA}/predictions/without_dominant.parquet"
    if CARD in this.protocols:
        inputs["card"] = f"{DATA}/predictions/{CARD}.parquet"
    inputs["scree"] = f"{DATA}/pca/default/scree.parquet"
    inputs["curves"] = [
        f"{DATA}/curves/{m}.parquet" for m in METHODS if METHODS[m].curve and m in this.protocols
    ]
    inputs["selection"] = selection_scores(this, DATA)
    for name in ("verdicts", "binary", "ranges"):
        inputs[name] = f"{DATA}/ffs/{name}.parquet"
    if this.options:
        inputs |= table("profile", "bands", "components")
    return in_folder(inputs, wildcards)


def selection_scores(this, folder):
    paths = [f"{folder}/{selector}/fold_scores.parquet" for selector in this.selectors]
    if PUBLISHED_SELECTOR in this.selectors:
        paths.append(f"{folder}/{PUBLISHED_SELECTOR}/sweep.parquet")
    return paths + [f"{folder}/borutapy.parquet"] * this.study.borutapy


def of_each(target, name):
    return [f"data/{target}/{dataset}/{name}.parquet" for dataset in ENTRIES[target]]


def dataset_names(target):
    """A function, so that braces in a name are not taken for a wildcard."""
    return lambda wildcards: [this.name for this in ENTRIES[target].values()]


def summary_inputs(target):
    if not ENTRIES[target]:
        stop("Nothing to study: the config names no datasets and no tables.")
    return {
        name: of_each(target, name)
        for name in ("section", "model", "scores", "metrics", "selection", "found")
    }


def paper_inputs(wildcards):
    inputs = summary_inputs("paper") | {"leaks": of_each("paper", "leaks")}
    inputs["scree"] = of_each("paper", "pca/paper/scree")
    for name in ("variables", "verdicts", "binary"):
        inputs[name] = f"data/paper/sonar/{PUBLISHED_SELECTOR}/{name}.parquet"
    return inputs | {name: f"data/paper/sonar/{name}.parquet" for name in table()}


def urgency(weight):
    """Long jobs start first, so that no core waits at the end. Both Borutas are the longest."""

    def priority(wildcards):
        this = entry(wildcards)
        return weight + 25 * (this.study.borutapy or PUBLISHED_SELECTOR in this.selectors)

    return priority


def threads_for_table(wildcards):
    threaded = METHODS[wildcards.get("method", MODEL)].threaded
    return thread_count(entry(wildcards).cells) if threaded else 1


def memory_for_table(wildcards, attempt):
    grids = GRID_MB if as_published(wildcards) and wildcards.get("method") else 0
    return attempt * (memory_mb(entry(wildcards).cells) + grids)


def time_for(weight):
    """Run time in minutes for a light (1) or heavy (10) rule."""
    return lambda wildcards, attempt: attempt * minutes(entry(wildcards).cells, weight)
