"""Amazon Bedrock's model invocation logs, from S3 or CloudWatch."""

from ctxaudit.readers.interface import Json, Producer, Record
from ctxaudit.readers.producers.shared.observed import failure
from ctxaudit.readers.producers.shared.usage import best_usage, usage_in
from ctxaudit.readers.values import epoch_seconds, first, mapping, name


def recognises(value: Json) -> bool:
    return value.get("schemaType") == "ModelInvocationLog"


def read(logged: Json) -> Record | None:
    model = logged["modelId"].rpartition("/")[2]
    asked, answered = mapping(logged.get("input")), mapping(logged.get("output"))
    body, reply = mapping(asked.get("inputBodyJson")), answered.get("outputBodyJson")
    if "embed" in model or "rerank" in model or logged.get("operation") == "CountTokens":
        return None
    if error := logged.get("errorCode"):
        reply = failure(error)
    request_id = name(logged.get("requestId"))
    return Record(
        body if "messages" in body else None,  # a large body is kept in another S3 object
        reply if "messages" in body or error or not body else None,
        model=model,
        url=f"https://bedrock-runtime.{logged.get('region', 'us-east-1')}.amazonaws.com",
        time=epoch_seconds(logged.get("timestamp")),
        usage=best_usage(reply, usage_in(asked | answered)),
        identity=request_id and f"bedrock {request_id} {logged.get('timestamp')}",
        fields={"metadata": logged.get("requestMetadata"), "user": first(logged, "identity/arn")},
    )


PRODUCER = Producer("bedrock", recognises, read)
