"""Runs a module of kubestead.cloud.

Ansible would copy the module and a file of its arguments to a temporary directory, in six commands. On the controller
itself one command does, and the arguments, which may hold secrets, go through a pipe.
"""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import Any

from ansible.plugins.action.normal import ActionModule as NormalAction  # type: ignore[import-untyped]

MODULES = Path(__file__).parent.parent / "modules"


class ActionModule(NormalAction):  # type: ignore[misc]
    def _execute_module(self, **options: Any) -> dict[str, Any]:  # noqa: ANN401
        result: dict[str, Any]
        script = MODULES / (self._task.action.rpartition(".")[2] + ".sh")
        here = self._connection.transport == "local" and not self._connection.become
        if not here or self._task.async_val or not script.is_file():
            result = super()._execute_module(**options)
            return result

        arguments = dict(self._task.args, _ansible_check_mode=self._task.check_mode, _ansible_diff=self._task.diff)
        ran = self._low_level_execute_command(
            f"{self._compute_environment_string()} /bin/sh {shlex.quote(str(script))} /dev/stdin",
            # To turn a vaulted value into text decrypts it.
            in_data=json.dumps(arguments, default=str).encode(),
        )
        try:
            result = json.loads(ran["stdout"])
        except ValueError:
            result = {"failed": True, "msg": f"kubestead ended with {ran['rc']} and no result: {ran['stderr']}"}
        return result
