"""Every setting, typed. A YAML file gives them and flags override it."""

import warnings
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from avepipe.errors import InputError

CatalogColumn = Literal[
    "product_id", "parent_id", "category", "title", "description", "attributes", "updated_at"
]


SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".csv.gz", ".tsv.gz", ".txt.gz")


TARGET_PRECISION = 0.9
THRESHOLD = 0.35  # a value with a lower score is dropped
NO_CATEGORY = "(none)"


Device = Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Training(Section):
    """How a model is trained. What is left unset of the network comes from the preset."""

    # By default `fast`, if some attribute needs a network.
    preset: Literal["fast", "fastest", "tiny", "accurate", "paper", "none"] | None = None
    encoder: str | None = None
    layers: PositiveInt | None = None
    inner_size: PositiveInt | None = None
    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    head_learning_rate: PositiveFloat | None = None
    layer_decay: float | None = Field(default=None, gt=0, le=1)
    swap_share: float | None = Field(default=None, ge=0, lt=1)
    mask_share: float | None = Field(default=None, ge=0, lt=1)
    taught_passes: PositiveInt | None = None
    top_k: PositiveInt | None = None
    max_span_words: PositiveInt | None = None
    window_tokens: int | None = Field(default=None, ge=32)
    threshold: float | None = Field(default=None, gt=0, lt=1)
    held_out_share: float | None = Field(default=None, gt=0, le=0.5)
    seed: NonNegativeInt = 0
    device: Device = "auto"
    max_products: PositiveInt = 20_000  # of a catalog, taken evenly from its categories
    max_listed_products: PositiveInt = 100_000  # the same, for all but the network
    min_found_share: float = Field(default=0.15, ge=0, le=1)  # of sellers' values, in the text


class Embedding(Section):
    """word2vec, with the paper's settings. What is left unset suits each corpus's size."""

    sizes: list[PositiveInt] = Field(default=[100], min_length=1)
    window: PositiveInt = 2
    negatives: PositiveInt = 10
    down_sampling: float = Field(default=1e-3, ge=0, lt=1)
    min_count: PositiveInt | None = None
    epochs: PositiveInt | None = None
    min_texts: PositiveInt = 1_000  # a smaller category uses the whole catalog's vectors
    seed: NonNegativeInt = 0


class CrfTraining(Section):
    """How the CRFs are trained."""

    optimizer: Literal["lbfgs", "sgd"] = "lbfgs"
    c2: list[PositiveFloat] = Field(default=[0.01, 0.1, 1], min_length=1)
    iterations: PositiveInt = 50
    general_size: PositiveInt = 100
    seed: NonNegativeInt = 0


class Inference(Section):
    # auto: the GPU that Spark gave the task, or outside a cluster this machine's, or else the CPU
    device: Device = "auto"
    # auto: int8 on a CPU, float16 on a GPU
    precision: Literal["auto", "float32"] = "auto"


class Llm(Section):
    """A language model. No listing leaves the machine unless `url` says where to."""

    name: str | None = None
    url: str | None = Field(default=None, pattern=r"^(https?://[^/]|$)")
    concurrency: PositiveInt = 8
    examples: NonNegativeInt = 10  # the nearest checked rows, shown with each product
    retries: NonNegativeInt = 8
    timeout: PositiveFloat = 120  # seconds
    max_tokens: PositiveInt = 4_000  # of one reply, with any thinking before it
    options: dict[str, Any] = {}  # the endpoint's own, added to each request; null removes one

    @model_validator(mode="after")
    def _needs_both(self) -> "Llm":
        if bool(self.name) != bool(self.url):
            raise ValueError("give both --llm and --llm-url, since there is no default endpoint")
        return self


class Backfill(Section):
    attributes: list[str] = []
    categories: list[str] = []
    chunk_size: PositiveInt = 100_000
    sample: PositiveInt = 2_000  # products that a dry run reads


Share = Annotated[float, Field(ge=0, le=1)]


class Limits(Section):
    """The greatest share that each of the gate's checks lets through."""

    ids: Share = 0.1
    required_text: Share = 0.1
    rejects: Share = 0.2
    titles: Share = 0.2
    fill_rate: Share = 0.5
    snapshot: Share = 0.05  # a file that was cut between two rows looks whole
    snapshot_category: Share = 0.4


class Expectation(Section):
    """A check of the user's own, in Great Expectations' terms."""

    table: Literal["input", "attribute_values", "ner_entities", "enriched_catalog"]
    where: str = "true"
    type: str
    kwargs: dict[str, Any] = {}


class Gate(Section):
    limits: Limits = Limits()
    grace_rows: NonNegativeInt = 10  # a limit always allows this many bad rows
    sizeable_category: PositiveInt = 30
    expectations: dict[str, Expectation] = {}
    force: list[str] = []


class Spark(Section):
    delta_jars: str | None = None
    conf: dict[str, str | bool] = {}


class Layout(Section):
    """How to read the user's file."""

    format: Literal["shopify", "woocommerce", "magento", "google", "plain"] | None = None
    columns: dict[CatalogColumn, str] = {}
    attribute_columns: dict[str, str] = {}
    keyword_columns: list[str] = []
    default_category: str | None = Field(default=None, pattern=r"\S")
    date_format: str | None = None
    header_row: PositiveInt | None = None
    sheet: str | None = None
    encoding: str | None = None
    delimiter: Literal[",", ";", "\t", "|"] | None = None
    quotes: bool = True  # whether quotation marks enclose cells

    def without_categories(self) -> "Layout":
        """The layout for a model that infers categories, so that a row needs none."""
        return self.model_copy(update={"default_category": self.default_category or NO_CATEGORY})


# The public name of a setting wins over pydantic's deprecated method.
warnings.filterwarnings("ignore", 'Field name "schema" in "(Config|PublishingSettings)" shadows')


class Config(Layout):
    schema: Any = None  # a file, its content, or a `Schema`
    placeholders: list[str] = []  # besides the built-in ones
    target_precision: float = Field(default=TARGET_PRECISION, gt=0, le=1)
    catalog: str | None = None
    labels: str | None = None
    partial: bool = False
    unlabelled: str | None = None
    teacher: str | None = None
    model: str | None = None
    ner: str | None = None
    tokens: str | None = None
    vectors: str | None = None
    general: str | None = None
    warehouse: str | None = None
    database: str | None = Field(default=None, alias="register")  # for the tables' names
    summary: str | None = None
    snapshot: bool = False
    out: str | None = None
    count: int = Field(default=300, gt=0, le=100_000)  # of products to label
    training: Training = Training()
    embedding: Embedding = Embedding()
    tagging: CrfTraining = CrfTraining()
    inference: Inference = Inference()
    llm: Llm = Llm()
    backfill: Backfill = Backfill()
    gate: Gate = Gate()
    spark: Spark = Spark()

    @property
    def layout(self) -> Layout:
        return Layout(**self.model_dump(include={*Layout.model_fields}))

    @property
    def labels_layout(self) -> Layout:
        """How to read the labels.

        If a catalog is named too, the file settings are the catalog's.
        """
        if not self.catalog and not (self.unlabelled or "").lower().endswith(SHEET_SUFFIXES):
            return self.layout
        return Layout(
            **self.model_dump(include={"columns", "attribute_columns", "default_category"})
        )

    @model_validator(mode="before")
    @classmethod
    def _point_to_the_schema(cls, settings: Any) -> Any:
        training = settings.get("training")
        if "normalize" in settings or (isinstance(training, dict) and "attributes" in training):
            raise ValueError(
                "`normalize` and `training.attributes` are now the schema's `attributes` and "
                "`categories`: move them to a file, and name it as `schema`. See CHANGELOG.md"
            )
        return settings

    def required(self, name: str) -> str:
        value: str | None = getattr(self, name)
        if not value:
            raise InputError(f"Missing --{name}. Give the flag, or `{name}` in the config file.")
        return value
