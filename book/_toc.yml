format: jb-book
root: index
parts:
  - caption: Results
    chapters:
      - file: scoreboard
      - file: judging
  - caption: The papers
    chapters: [] # `facelib book` lists the notebooks here
  - caption: Guides
    chapters:
      - file: rerunning
      - file: data
      - file: alignment
      - file: training
      - file: adding-a-paper
  - caption: Reference
    chapters:
      - file: api
      - file: speed
      - file: bibliography
