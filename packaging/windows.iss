; The Windows installer, for Inno Setup 6. Untested. See docs/installing.md.
[Setup]
AppName=mammoview
AppVerName=mammoview
DefaultDirName={autopf}\mammoview
PrivilegesRequired=lowest
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
OutputDir=..\dist
OutputBaseFilename=mammoview-setup

[Files]
Source: "..\dist\mammoview\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\mammoview"; Filename: "{app}\mammoview-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\mammoview.file"; ValueType: string; ValueData: "mammoview file"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\mammoview.file\shell\open\command"; ValueType: string; ValueData: """{app}\mammoview-window.exe"" ""%1"""
Root: HKA; Subkey: "Software\Classes\.dcm\OpenWithProgids"; ValueType: string; ValueName: "mammoview.file"; ValueData: ""; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\.mvlib\OpenWithProgids"; ValueType: string; ValueName: "mammoview.file"; ValueData: ""; Flags: uninsdeletevalue
