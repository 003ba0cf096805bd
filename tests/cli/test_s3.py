"""A warehouse and an output at the root of a bucket, against moto on loopback."""

import boto3
import pytest
from helpers import LOAFER, feed, row, submit
from moto.server import ThreadedMotoServer

pytestmark = pytest.mark.slow
KEYS = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}


@pytest.fixture
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


def test_a_buckets_root_keeps_its_scheme_and_name(endpoint, tmp_path, model):
    s3 = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **KEYS)
    settings = {
        "endpoint": endpoint,
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": "dummy",
        "secret.key": "dummy",
    }
    options = [f"--conf=spark.hadoop.fs.s3a.{key}={value}" for key, value in settings.items()]
    options += ["--packages", "org.apache.hadoop:hadoop-aws:3.4.2"]
    flags = ["--catalog", feed(tmp_path, [row("1", LOAFER)]), "--model", model]

    for job, bucket, target, folders in (
        ("enrich", "warehouse", ["--warehouse", "s3a://warehouse"], {"products/", "runs/"}),
        ("extract", "shop", ["--out", "s3a://shop/values"], {"values/"}),
    ):
        s3.create_bucket(Bucket=bucket)
        output, _ = (process := submit(job, [*flags, *target], options)).communicate()
        assert process.returncode == 0, output
        listing = s3.list_objects_v2(Bucket=bucket, Delimiter="/")
        assert folders <= {each["Prefix"] for each in listing["CommonPrefixes"]}
    export = ["--warehouse", "s3a://warehouse", "--out", "s3a://shop/e.csv"]
    output, _ = submit("export", export, options).communicate()
    assert b"Kestrov" in s3.get_object(Bucket="shop", Key="e.csv")["Body"].read(), output
