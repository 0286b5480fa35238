# Builds dist\Breathprint-VERSION-setup.exe on Windows. It needs Python 3.15 and NSIS 3.
$ErrorActionPreference = "Stop"
Set-Location (Split-Path $PSScriptRoot)

function Invoke-Step {
    $program, $words = $args
    & $program @($words)
    if ($LASTEXITCODE) { throw "$program failed" }
}

$makensis = (Get-Command makensis -ErrorAction SilentlyContinue).Source
if (-not $makensis) { $makensis = "${env:ProgramFiles(x86)}\NSIS\makensis.exe" }
Invoke-Step py "-3.15" -m venv build\venv
Invoke-Step build\venv\Scripts\python -m pip install -c constraints.txt --editable ".[installer]"
Invoke-Step build\venv\Scripts\python -m PyInstaller --noconfirm build.spec
Invoke-Step dist\Breathprint\breathprint-cli selftest
Get-ChildItem dist\Breathprint -Recurse -Directory -Filter __pycache__ | Remove-Item -Recurse
Invoke-Step $makensis installer\breathprint.nsi
