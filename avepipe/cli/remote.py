"""URIs for the commands that work on the driver's disk. Spark starts only if one is given."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import BaseModel

from avepipe.config import Spark
from avepipe.errors import GateError, InputError, exit_status, without_passwords
from avepipe.io.files import replacing_file

if TYPE_CHECKING:
    from avepipe.spark.storage import Location


@dataclass
class Summary:
    """For a scheduler that cannot see the exit status. A killed run leaves `running`."""

    command: str
    out: str | None
    spark: Spark | None = None

    def write(
        self, status: str, code: int | None, run: BaseModel | None = None, error: str | None = None
    ) -> None:
        if not self.out:
            return
        outcome = {"command": self.command, "status": status, "exit_status": code}
        text = json.dumps(outcome | {"error": error, "run": run and run.model_dump(mode="json")})
        if "://" in self.out:
            from avepipe.spark.storage import saving_file

            saving = saving_file(_location(self.out, self.spark).spark, self.out)
        else:
            saving = replacing_file(self.out)
        with saving as path:
            path.write_text(text)

    def write_failure(self, error: Exception) -> None:
        status = "stopped" if isinstance(error, GateError) else "failed"
        code = exit_status(error)
        with suppress(InputError):  # the first error is the one to show
            self.write(status, code, getattr(error, "run", None), without_passwords(str(error)))


def fetched(path: str, settings: Spark) -> str:
    return str(_location(path, settings).on_local_disk()) if "://" in path else path


def _location(uri: str, settings: Spark | None) -> "Location":
    from avepipe.spark.session import spark_session
    from avepipe.spark.storage import Location

    return Location.of(spark_session(settings), uri)
