"""The closed schema of `config.yaml`. Light enough for the Snakefile to import."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
    model_validator,
)

from fuzzysift.core.errors import Refusal
from fuzzysift.evaluation.methods import METHODS, PREDICTORS, Count
from fuzzysift.evaluation.names import MODEL
from fuzzysift.tables.options import TableOptions
from fuzzysift.tables.sources import DATASETS

Schema = TypeVar("Schema", bound=BaseModel)


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


def _closed(name: str, fields: Mapping[str, Any]) -> Any:
    return create_model(name, __base__=Closed, **fields)


_SETTINGS = {name: _closed(name, m.settings) for name, m in METHODS.items() if m.settings}
MethodSettings = _closed("MethodSettings", {name: (s, s()) for name, s in _SETTINGS.items()})


def _among(choices: Mapping[str, object]) -> AfterValidator:
    def check(names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in choices]:
            raise ValueError(f"{unknown[0]!r} is none of {', '.join(choices)}")
        return list(dict.fromkeys(names))

    return AfterValidator(check)


Classifiers = Annotated[list[str], _among(PREDICTORS)]
Datasets = Annotated[list[str], _among(DATASETS)]
Eps = Annotated[float, Field(ge=0, lt=1)]
Components = Literal["elbow", "kaiser"] | Count | Annotated[float, Field(gt=0, lt=1)]


class Published(Closed):
    """The papers' own protocols. They run on catalogue datasets only."""

    classifiers: Classifiers
    seeds: Count
    components: Components
    selection: bool
    combinations: list[Annotated[list[Eps], Field(min_length=2, max_length=2)]]


class Study(Closed):
    """What is done with one dataset."""

    seed: Annotated[int, Field(ge=0, lt=2**31)]
    folds: Annotated[int, Field(ge=2, le=50)]
    repeats: Annotated[int, Field(ge=1, le=100)]
    classifiers: Classifiers
    partition_sizes: list[Annotated[int, Field(ge=2)]]
    eps: Annotated[list[Eps], Field(min_length=1), AfterValidator(lambda grid: sorted(set(grid)))]
    borutapy: bool
    published: Published
    methods: MethodSettings = MethodSettings()  # type: ignore[valid-type]

    @model_validator(mode="after")
    def _has_the_model(self) -> Self:
        if MODEL not in self.classifiers:
            raise ValueError(f"classifiers must include {MODEL}, which the report is about")
        return self


class Config(Study):
    datasets: Datasets
    tables: dict[str, TableOptions]
    base: str = "."  # The folder that the tables' relative paths start from.
    # Both hold parts of a Study, and are checked once merged into it.
    overrides: dict[str, dict[str, Any]]
    paper: dict[str, Any]

    def study(self, dataset: str, for_paper: bool = False) -> Study:
        """The general settings, then those under `paper`, then the dataset's own."""
        settings = self.model_dump(include=set(Study.model_fields))
        study = _validate(Study, settings)
        layers = {"paper": self.paper if for_paper else {}}
        layers[f"overrides.{dataset}"] = self.overrides.get(dataset, {})
        for place, layer in layers.items():
            if layer:
                settings = _merged(settings, layer)
                study = _validate(Study, settings, place)
        return study


def check_config(raw: Mapping[str, Any]) -> Config:
    """Check a whole config. A refusal names each wrong key."""
    config = _validate(Config, raw)
    known = [*DATASETS, *config.tables]
    config.study("", for_paper=True)
    for name in config.overrides:
        if name not in known:
            hint = _nearest(name, known)
            raise Refusal(f"Bad config: overrides.{name} is no dataset or table.{hint}")
        config.study(name)
    return config


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def _validate(model: type[Schema], raw: Mapping[str, Any], place: str = "") -> Schema:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        faults = dict.fromkeys(_describe(fault, place) for fault in error.errors())
        raise Refusal(f"Bad config: {' '.join(faults)}") from None


def _describe(fault: Any, place: str) -> str:
    key = ".".join(str(part) for part in (place, *fault["loc"]) if part != "")
    if fault["type"] == "extra_forbidden":
        schema = Config.model_json_schema()
        keys = [k for part in (schema, *schema["$defs"].values()) for k in part["properties"]]
        misspelt = str(fault["loc"][-1])
        return f"{key} is not a setting.{_nearest(misspelt, [k for k in keys if k != misspelt])}"
    given = "" if isinstance(fault["input"], Mapping | list) else f" (found {fault['input']!r})"
    return f"{key}: {fault['msg'].removeprefix('Value error, ')}{given}.".removeprefix(": ")


def _nearest(word: str, known: list[str]) -> str:
    return "".join(f" Did you mean {match}?" for match in get_close_matches(word, known, n=1))
