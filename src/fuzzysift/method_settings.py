"""The settings that `config.yaml` may give each method. `None` keeps the estimator's default."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Boosting(Closed):
    class_weight: Literal["balanced"] | None = None


class Transform(Closed):
    n_nodes: Annotated[int, Field(ge=2)] | None = None


class Svm(Closed):
    C: Positive = 1.0
    gamma: Positive | Literal["scale"] = "scale"
    max_rows: Count = 10_000


class PaperSvm(Svm):
    gamma: Positive | Literal["scale"] = 0.1


class Forest(Closed):
    n_estimators: Count = 100
    max_rows: Count = 100_000


class Network(Closed):
    hidden_layer_sizes: list[Count] = [64, 32]
    max_iter: Count = 100
    max_rows: Count = 50_000


class Logistic(Closed):
    C: Positive = 1.0


class HistogramBoosting(Closed):
    max_iter: Count = 100
    learning_rate: Positive = 0.1
    max_columns: Count = 2_000


class Pls(Closed):
    max_components: Count = 15


class Selector(Closed):
    n_trees: Count | None = None
    max_rounds: Count | None = None


class PlainBoruta(Closed):
    max_rows: Count = 5_000
    max_columns: Count = 200


class MethodSettings(Closed):
    f1_boost: Boosting = Boosting()
    f1: Transform = Transform()
    mfc: Transform = Transform()
    f1_paper: Transform = Transform()
    mfc_paper: Transform = Transform()
    svm: Svm = Svm()
    svm_paper: PaperSvm = PaperSvm()
    forest: Forest = Forest()
    ann: Network = Network()
    logistic: Logistic = Logistic()
    hist_gradient_boosting: HistogramBoosting = HistogramBoosting()
    pls_da: Pls = Pls()
    ffs: Selector = Selector()
    ffs_paper: Selector = Selector()
    borutapy: PlainBoruta = PlainBoruta()
