"""Options that several commands share."""

from typing import Annotated

from typer import Option

ModelOption = Annotated[
    str | None,
    Option(
        "--model", help="A model's name or folder. Default: LEAFWISE_MODEL, or the shipped one."
    ),
]
DeviceOption = Annotated[
    str | None,
    Option("--device", help="auto, cpu, cuda or cuda:N. Default: LEAFWISE_DEVICE, or auto."),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]
