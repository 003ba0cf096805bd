"""Sending requests: many at once, and none twice."""

import hashlib
import json
import os
import random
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
MOST_FAILURES = 10  # failures in a row that stop a run; each success allows one more
NOT_SENT = "not asked for, after many failures in a row"

Request = dict[str, Any]  # the arguments of a chat completion


class Reply(NamedTuple):
    text: str
    failure: str | None = None
    tokens: tuple[int, int] = (0, 0)  # read and written

    @property
    def answers(self) -> dict[str, Any] | None:
        """The reply's JSON object, or None.

        Any thinking before it, or fence around it, is ignored.
        """
        text = self.text.rpartition("</think>")[2].strip().strip("`").removeprefix("json")
        try:
            answers = json.loads(text)
        except (ValueError, RecursionError):
            return None
        is_usable = isinstance(answers, dict) and not self.failure and list(answers) != ["error"]
        return answers if is_usable else None


def ask(settings: Llm, requests: Sequence[Request]) -> list[Reply]:
    """Get a reply to each request. Usable ones are cached, so that a stopped run resumes."""
    cap = {"max_completion_tokens": settings.max_tokens}
    options = {key: value for key, value in (cap | settings.options).items() if value is not None}
    requests = [request | {"extra_body": options} for request in requests]
    keys = [_key(settings, request) for request in requests]
    with closing(sqlite3.connect(cache_folder() / "llm.sqlite", 60, isolation_level=None)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS replies (key PRIMARY KEY, text, failure)")
        stored = (cache.execute("SELECT * FROM replies WHERE key = ?", [key]) for key in keys)
        replies = {key: Reply(text, why) for rows in stored for key, text, why in rows}
        replies = {key: reply for key, reply in replies.items() if reply.answers is not None}
        due = {
            key: request for key, request in zip(keys, requests, strict=True) if key not in replies
        }
        tokens = len(json.dumps(list(due.values()), ensure_ascii=False)) // CHARACTERS_A_TOKEN
        log.info(
            f"Asking {settings.name} about {len(due):,} products, in about {tokens:,} tokens. "
            f"{len(replies):,} more are answered already."
        )
        if due:
            replies |= _ask_all(settings, due, cache)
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
    used = Counter[str]()
    pool = ThreadPoolExecutor(settings.concurrency)
    failures = successes = 0  # the failures are those in a row

    def reply_to(request: Request) -> Reply:
        nonlocal failures, successes
        if failures >= MOST_FAILURES + successes:
            return Reply("", NOT_SENT)
        reply = _reply(client, settings, request)
        failures = failures + 1 if reply.answers is None else 0
        successes += not failures
        return reply

    keys = list(requests)
    if len(keys) > MOST_FAILURES:  # so that those which always fail do not always come first
        random.shuffle(keys)
    pending = {pool.submit(reply_to, requests[key]): key for key in keys}
    try:
        for future in with_progress(as_completed(pending), "Asking", total=len(pending)):
            _keep(cache, pending[future], future.result())
    finally:
        pool.shutdown(cancel_futures=True)
        client.close()
        for future in (sent for sent in pending if not sent.cancelled() and not sent.exception()):
            replies[pending[future]] = reply = future.result()
            _keep(cache, pending[future], reply)  # also those that were under way at a stop
            used.update(dict(zip(("read", "written"), reply.tokens, strict=True)))
        log.info(f"{settings.name} read {used['read']:,} tokens and wrote {used['written']:,}.")
    return replies


def _keep(cache: sqlite3.Connection, key: str, reply: Reply) -> None:
    if reply.answers is not None:
        cache.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", [key, *reply[:2]])


def _reply(client: Any, settings: Llm, request: Request) -> Reply:
    import openai

    try:
        completion = client.chat.completions.create(model=settings.name, **request)
        choice = completion.choices[0]
        usage = completion.usage
        message = choice.message
        text = (message.content or "").encode(errors="replace").decode()
    except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
        return Reply("", f"turned down ({_without_secrets(error.message)})")
    except (openai.InternalServerError, openai.APITimeoutError):
        return Reply("", "lost to a server error or a timeout")
    except openai.OpenAIError as error:
        raise InputError(
            f"{_without_secrets(f'{settings.url} failed: {error}').rstrip('.')}. Check --llm, "
            f"--llm-url and {KEY}. The answers so far are kept."
        ) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        return Reply("", "not a chat completion")
    reasons = {"length": "cut off", "content_filter": "refused"}
    failure = "refused" if message.refusal else reasons.get(choice.finish_reason)
    read, written = (getattr(usage, f"{side}_tokens", 0) or 0 for side in ("prompt", "completion"))
    return Reply(text, failure or (None if text.strip() else "empty"), (read, written))


def _without_secrets(text: str) -> str:
    """A server may repeat the key that it was sent."""
    return without_passwords(text.replace(os.environ.get(KEY) or KEY, KEY))[:300]


def _key(settings: Llm, request: Request) -> str:
    """The request's key in the cache. The cap on length is no part of it."""
    asked = {key: part for key, part in request.items() if key != "extra_body"}
    parts = [settings.url, settings.name, asked | settings.options]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
