"""Paths and URIs on whichever file system Spark has for them."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from avepipe.errors import InputError
from avepipe.io.files import (
    SCRATCH,
    check_replaceable,
    put_in_place,
    receipt_of,
    replacing_file,
    replacing_folder,
)
from avepipe.spark.jvm import (
    SPARK_ERRORS,
    cause,
    executors_input_errors,
    file_system,
    hadoop_path,
    is_connect,
    needs_jvm,
    session_folder,
)

BYTES_PER_CALL = 2**22  # py4j passes bytes to the JVM as text


@dataclass(frozen=True)
class Location:
    """A Hadoop path with the few methods of `pathlib.Path` that avepipe needs."""

    spark: SparkSession
    fs: Any
    path: Any

    @classmethod
    def of(cls, spark: SparkSession, uri: str | Path) -> "Location":
        text = str(Path(uri).expanduser() if str(uri).startswith("~") else uri)
        needs_jvm(spark)
        check_no_colon(text)
        text += "/" if re.fullmatch(r"\w+://[^/]+", text) else ""  # a bucket's root
        try:
            path = hadoop_path(text)
            fs = file_system(spark, path)
        except SPARK_ERRORS as error:
            raise InputError(
                f"Spark cannot open {uri}: {cause(error)}. "
                "Check the path, and that its store's connector is among Spark's jars."
            ) from None
        return cls(spark, fs, fs.makeQualified(path))

    def __str__(self) -> str:
        return str(self.path.toString())

    def __truediv__(self, name: str) -> "Location":
        return Location(self.spark, self.fs, hadoop_path(self.path, name))

    @property
    def name(self) -> str:
        return str(self.path.getName())

    @property
    def parent(self) -> "Location":
        return Location(self.spark, self.fs, self.path.getParent())

    @property
    def literal(self) -> str:
        """The path escaped for Spark's file readers, which take brackets and stars for patterns."""
        return as_literal(str(self))

    def exists(self) -> bool:
        return bool(self.fs.exists(self.path))

    def is_file(self) -> bool:
        return bool(self.fs.isFile(self.path))

    def modified(self) -> dict[str, float]:
        """The names in a folder, with when each was last written, by the store's clock."""
        if self.is_file():
            raise InputError(f"{self} is a file. Give a folder.")
        if folder := self.local:  # each entry would take three calls to the JVM
            return _modified_here(folder)
        entries = self.fs.listStatus(self.path) if self.exists() else []
        return {entry.getPath().getName(): entry.getModificationTime() / 1000 for entry in entries}

    def names(self) -> list[str]:
        return sorted(self.modified())

    def iterdir(self) -> Iterator["Location"]:
        return (self / name for name in self.names())

    def read_text(self) -> str:
        stream = self.fs.open(self.path)
        try:
            return bytes(stream.readAllBytes()).decode()
        finally:
            stream.close()

    def write_text(self, text: str) -> None:
        self.write_bytes(text.encode())

    def write_bytes(self, data: bytes) -> None:
        stream = self.fs.create(self.path)
        try:
            for start in range(0, len(data), BYTES_PER_CALL):
                stream.write(data[start : start + BYTES_PER_CALL])
        finally:
            stream.close()

    def publish_text(self, text: str) -> None:
        """Write a file that is never seen half written."""
        draft = self.parent / f".{self.name}.draft"
        draft.write_text(text)
        if (file := self.local) and draft.local:  # with Hive's jars, Hadoop renames over no file
            for path in (file, draft.local):
                path.with_name(f".{path.name}.crc").unlink(missing_ok=True)
            draft.local.replace(file)
        elif not self.exists():
            draft.rename(self)
        else:  # other stores cannot rename over a file, but replace one whole
            self.write_text(text)
            draft.delete()

    def rename(self, target: "Location") -> None:
        if not self.fs.rename(self.path, target.path):
            raise OSError(f"Could not rename {self} to {target}")

    def delete(self) -> None:
        self.fs.delete(self.path, True)

    @property
    def local(self) -> Path | None:
        uri = self.path.toUri()
        return Path(uri.getPath()) if uri.getScheme() == "file" else None

    def on_local_disk(self) -> Path:
        """The folder itself, or a copy that lasts as long as the session."""
        if self.local:
            return self.local
        if not self.exists():
            raise InputError(f"Nothing at {self}. Check the path.")
        copy = Location.of(self.spark, f"file:{session_folder(self.spark)}") / self.name
        self.fs.copyToLocalFile(False, self.path, copy.path, True)
        return copy.on_local_disk()


def _modified_here(folder: Path) -> dict[str, float]:
    times = {}
    if folder.exists():
        for file in folder.iterdir():
            with suppress(FileNotFoundError):  # another run may be deleting it
                times[file.name] = file.stat().st_mtime
    return {name: time for name, time in times.items() if not re.fullmatch(r"\..*\.crc", name)}


def on_local_disk(spark: SparkSession, path: str | Path) -> Path:
    """The path on the driver's disk. A Connect session can read only the client's own files."""
    if is_connect(spark) and "://" not in str(path):
        return Path(path).expanduser()
    return Location.of(spark, path).on_local_disk()


def as_literal(path: str) -> str:
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def check_no_colon(uri: str) -> None:
    if ":" in re.sub(r"^(\w+://[^/]*|\w+:(?=/))", "", uri):
        raise InputError(f"Spark's file systems cannot take the colon in {uri}. Rename it.")


def staged(frame: DataFrame, location: Location) -> DataFrame:
    """Compute `frame` once, into Parquet, and return it as read back."""
    with executors_input_errors():
        frame.write.mode("overwrite").parquet(str(location))
    return location.spark.read.schema(frame.schema).parquet(location.literal)


@contextmanager
def scratch_beside(out: Location) -> Iterator[Location]:
    """Yield a temporary folder beside `out`, where executors can reach it too."""
    if out.path.isRoot():
        raise InputError(f"Cannot replace all of {out}. Give --out a folder inside it.")
    scratch = out.parent / f".{out.name}-{uuid.uuid4().hex[:8]}{SCRATCH}"
    try:
        (scratch / "probe").write_text("")
    except SPARK_ERRORS as error:
        raise InputError(f"Cannot write {out}: {cause(error)}. Choose another --out.") from None
    try:
        yield scratch
    finally:
        scratch.delete()


@contextmanager
def replacing_location(out: Location, command: str) -> Iterator[tuple[Location, Location]]:
    """Yield a folder that takes the place of `out` if the block succeeds, and one for scratch."""
    out.names()  # refuses a file
    with scratch_beside(out) as scratch:
        check_replaceable(out, command)
        yield scratch / "new", scratch
        put_in_place(scratch / "new", out, command)


@contextmanager
def saving_folder(out: Location, command: str) -> Iterator[Path]:
    """Yield a folder on the driver that becomes `out` if the block succeeds."""
    if out.local:
        with replacing_folder(out.local, command) as folder:
            yield folder
        return
    with replacing_location(out, command) as (draft, _):
        folder = session_folder(out.spark)
        yield folder
        for file in folder.iterdir():
            (draft / file.name).write_bytes(file.read_bytes())


@contextmanager
def saving_file(spark: SparkSession, out: str | Path) -> Iterator[Path]:
    """As `replacing_file`, for a URI too."""
    target = Location.of(spark, out) if "://" in str(out) else None
    if target is None or target.local:
        with replacing_file(target.local if target and target.local else out) as path:
            yield path
        return
    copy = session_folder(spark) / target.name
    names = (copy.name, receipt_of(copy).name)
    for there in (target.parent / name for name in names):
        if there.exists():
            there.on_local_disk().rename(copy.with_name(there.name))
    with replacing_file(copy, shown=out) as path:
        yield path
    for name in names:
        (target.parent / name).write_bytes(copy.with_name(name).read_bytes())
