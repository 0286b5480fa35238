name: Windows installer
on:
  workflow_dispatch:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: choco install nsis --yes --no-progress
      - run: installer\build.ps1
      - name: Install it, and run its selftest
        run: |
          Start-Process (Get-Item dist\Breathprint-*-setup.exe) /S -Wait
          & "$env:LOCALAPPDATA\Programs\Breathprint\breathprint-cli.exe" selftest
      - uses: actions/upload-artifact@v4
        with:
          name: installer
          path: dist/Breathprint-*-setup.exe
