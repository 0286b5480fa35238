; Installs for the current user. The lab's data lie elsewhere, and neither part touches them.
; Silent: Breathprint-setup.exe /S [/D=folder]
!ifdef AMD64 ; Debian's Wine runs no 32-bit program
  Target amd64-unicode
!endif
Unicode true
!include MUI2.nsh
!include ..\build\version.nsh
!define APPS_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Breathprint"

Name "Breathprint"
OutFile "..\dist\Breathprint-${VERSION}-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\Breathprint"
InstallDirRegKey HKCU "${APPS_KEY}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor lzma
BrandingText "Breathprint ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Breathprint"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey FileDescription "Breathprint setup"
VIAddVersionKey LegalCopyright "MIT licence"

!define MUI_ICON "..\build\breathprint.ico"
!define MUI_UNICON "..\build\breathprint.ico"
!define MUI_DIRECTORYPAGE_TEXT_TOP "Breathprint is for research: it gives a screening indication, never a diagnosis.$\n$\nIt is installed for this account alone. Existing records are kept."
!define MUI_FINISHPAGE_RUN "$INSTDIR\Breathprint.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "The program will be removed. The lab's records, backups and studies are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing.
!macro StopIfRunning NAME
  ${If} ${FileExists} "$INSTDIR\${NAME}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${NAME}" a
    ${If} ${Errors}
      MessageBox MB_ICONEXCLAMATION "Breathprint is running. Close it, and try again." /SD IDOK
      SetErrorLevel 2
      Quit
    ${EndIf}
    FileClose $0
  ${EndIf}
!macroend

; Only what is ours, by name: the folder may hold other files.
!macro RemoveProgram
  !insertmacro StopIfRunning Breathprint.exe
  !insertmacro StopIfRunning breathprint-cli.exe
  RMDir /r "$INSTDIR\breathprint-files"
  Delete "$INSTDIR\Breathprint.exe"
  Delete "$INSTDIR\breathprint-cli.exe"
  Delete "$INSTDIR\Licences.txt"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "..\dist\Breathprint\*"
  File "..\build\Licences.txt"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Breathprint.lnk" "$INSTDIR\Breathprint.exe"
  CreateShortcut "$SMPROGRAMS\Breathprint demo.lnk" "$INSTDIR\Breathprint.exe" "--demo"
  WriteRegStr HKCU "${APPS_KEY}" DisplayName "Breathprint"
  WriteRegStr HKCU "${APPS_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${APPS_KEY}" DisplayIcon "$INSTDIR\Breathprint.exe"
  WriteRegStr HKCU "${APPS_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${APPS_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${APPS_KEY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${APPS_KEY}" EstimatedSize $0
  WriteRegDWORD HKCU "${APPS_KEY}" NoModify 1
  WriteRegDWORD HKCU "${APPS_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Breathprint.lnk"
  Delete "$SMPROGRAMS\Breathprint demo.lnk"
  DeleteRegKey HKCU "${APPS_KEY}"
SectionEnd
