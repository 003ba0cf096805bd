"""Sending requests: many at once, and none twice."""

import hashlib
import json
import os
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from typing import Any, NamedTuple

from avepipe.config import Llm
from avepipe.core.steps import log, with_progress
from avepipe.errors import InputError, without_passwords
from avepipe.io.files import cache_folder

KEY = "OPENAI_API_KEY"
CHARACTERS_A_TOKEN = 4

Request = dict[str, Any]  # the arguments of a chat completion


class Reply(NamedTuple):
    text: str
    failure: str | None = None
    tokens: tuple[int, int] | None = (0, 0)  # read and written; None if the request was turned down


def ask(settings: Llm, requests: Sequence[Request]) -> list[Reply]:
    """Each reply is stored as it comes, so that a run which is stopped resumes."""
    keys = [_key(settings, request) for request in requests]
    with closing(sqlite3.connect(cache_folder() / "llm.sqlite", 60, isolation_level=None)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS replies (key PRIMARY KEY, text, failure)")
        stored = (cache.execute("SELECT * FROM replies WHERE key = ?", [key]) for key in keys)
        replies = {key: Reply(text, why) for rows in stored for key, text, why in rows}
        due = {key: each for key, each in zip(keys, requests, strict=True) if key not in replies}
        tokens = len(json.dumps(list(due.values()), ensure_ascii=False)) // CHARACTERS_A_TOKEN
        log.info(
            f"Asking {settings.name} about {len(due):,} products, in about {tokens:,} tokens. "
            f"{len(replies):,} more are answered already."
        )
        replies |= _ask_all(settings, due, cache) if due else {}
    return [replies[key] for key in keys]


def _ask_all(
    settings: Llm, requests: Mapping[str, Request], cache: sqlite3.Connection
) -> dict[str, Reply]:
    import openai

    client = openai.OpenAI(
        base_url=settings.url,
        api_key=os.environ.get(KEY) or "none",
        max_retries=settings.retries,  # it backs off, as long as the server asks
        timeout=settings.timeout,
        http_client=openai.DefaultHttpxClient(follow_redirects=False),  # listings go nowhere else
    )
    replies: dict[str, Reply] = {}
    used, pool = Counter[str](), ThreadPoolExecutor(settings.concurrency)
    pending = {pool.submit(_reply, client, settings, each): key for key, each in requests.items()}
    try:
        for future in with_progress(as_completed(pending), "Asking", total=len(pending)):
            _keep(cache, pending[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)
        client.close()
        for future in (each for each in pending if not each.cancelled() and not each.exception()):
            replies[pending[future]] = reply = future.result()
            _keep(cache, pending[future], reply)  # also those that were under way at a stop
            used.update(dict(zip(("read", "written"), reply.tokens or (0, 0), strict=True)))
        log.info(f"{settings.name} read {used['read']:,} tokens and wrote {used['written']:,}.")
    return replies


def _keep(cache: sqlite3.Connection, key: str, reply: Reply) -> None:
    if reply.tokens:
        cache.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", [key, *reply[:2]])


def _reply(client: Any, settings: Llm, request: Request) -> Reply:
    import openai

    try:
        completion = client.chat.completions.create(model=settings.name, **request)
        choice, usage = completion.choices[0], completion.usage
        message = choice.message
        text = (message.content or "").encode(errors="replace").decode()
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        return Reply("", f"turned down ({_without_secrets(error.message)})", None)
    except (openai.InternalServerError, openai.APITimeoutError):
        return Reply("", "lost to a server error or a timeout", None)
    except openai.OpenAIError as error:
        raise InputError(
            f"{_without_secrets(f'{settings.url} failed: {error}').rstrip('.')}. Check --llm, "
            f"--llm-url and {KEY}. The answers so far are kept."
        ) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        return Reply("", "not a chat completion", None)
    reasons = {"length": "cut off", "content_filter": "refused"}
    failure = "refused" if message.refusal else reasons.get(choice.finish_reason)
    return Reply(text, failure, (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0))


def _without_secrets(text: str) -> str:
    """A server may repeat the key that it was sent."""
    return without_passwords(text.replace(os.environ.get(KEY) or KEY, KEY))[:300]


def _key(settings: Llm, request: Request) -> str:
    return hashlib.sha256(json.dumps([settings.url, settings.name, request]).encode()).hexdigest()
