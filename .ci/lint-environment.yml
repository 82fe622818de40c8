name: stackseg-lint
channels: [conda-forge]
dependencies: [clang-tools=22, clang-format=22, clang=22, ruff, mypy]
