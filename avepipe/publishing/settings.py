"""What turns found values into published ones. A change needs no inference."""

from avepipe.config import TARGET_PRECISION, Config, Section
from avepipe.core.names import name_key
from avepipe.io.schema_files import load_schema
from avepipe.publishing.samples import Verdicts
from avepipe.schema.schema import PLAIN, Schema


class PublishingSettings(Section):
    schema: Schema = Schema()  # type: ignore[assignment]
    placeholders: list[str] = []
    target_precision: float = TARGET_PRECISION
    verdicts: Verdicts = {}

    def changes_from(self, old: "PublishingSettings") -> list[str]:
        changed = []
        if old.schema.version != self.schema.version:
            before, after = (
                {
                    (c, name_key(n), r.model_dump_json())
                    for c, n, r in s.schema.every_rule()
                    if r != PLAIN
                }
                for s in (old, self)
            )
            names = old.schema.names | self.schema.names
            changed = sorted({f"schema.{names[key]}" for _, key, _ in before ^ after}) or ["schema"]
        if old.placeholders != self.placeholders:
            changed.append("placeholders")
        if old.target_precision != self.target_precision:
            changed.append(
                f"target_precision from {old.target_precision} to {self.target_precision}"
            )
        return changed + [f"the checks of {name}" for name in self.newly_judged(old)]

    def newly_judged(self, old: "PublishingSettings") -> Verdicts:
        """The verdicts on each attribute whose verdicts differ from the old ones."""
        return {
            name: by_model
            for name, by_model in self.verdicts.items()
            if by_model != old.verdicts.get(name)
        }


def given_settings(config: Config) -> PublishingSettings:
    """Only the settings that were given count as set: a warehouse keeps the others."""
    overrides = config.model_dump(include={"placeholders", "target_precision"}, exclude_unset=True)
    if config.schema is not None:
        overrides["schema"] = load_schema(config.schema)
    return PublishingSettings(**overrides)
