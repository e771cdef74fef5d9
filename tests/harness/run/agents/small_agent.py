"""A whole agent, for `--agent-command`. It prints nothing but its answer, and streams with no usage asked."""

import json
import os
import subprocess
import urllib.request


def ask(messages):
    tools = [{"type": "function", "function": {"name": "do_it", "parameters": {"type": "object"}}}]
    body = {"model": "a-dearer-one", "messages": messages, "tools": tools, "stream": True}
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "OpenAI-Organization": "another"}
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    lines = urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers))
    events = [json.loads(line[5:]) for line in lines if line.startswith(b"data: {")]
    deltas = [choice["delta"] for event in events for choice in event["choices"]]
    arguments = (call["function"]["arguments"] for each in deltas for call in each.get("tool_calls", ()))
    return "".join(each.get("content", "") for each in deltas), "".join(arguments)


system = {"role": "system", "content": os.environ.pop("SYSTEM", "Be brief.")}
messages = [system, {"role": "user", "content": os.environ["HARNESS_TASK"]}]
while (reply := ask(messages))[1]:
    done = subprocess.run(json.loads(reply[1])["line"], shell=True, capture_output=True, text=True)
    messages += [{"role": "assistant", "content": reply[1]}, {"role": "tool", "content": done.stdout}]
print(reply[0])
