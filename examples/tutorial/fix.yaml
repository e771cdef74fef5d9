# A script that stands in for the models, so that the tutorial needs no key. Its tool calls are real.
format: 1
rounds:
  task:
    manager:
      - calls:
          - CreateSubagent: {name: fixer, tools: [Read, Edit, Bash], accessible_paths: [shop]}
          - RunSubagent: {subagent_id: fixer, prompt: The discount is a percentage. Fix it.}
      - say: Fixed.
    subagents:
      fixer:
        - calls:
            - Read: {file_path: shop/prices.py}
            - Read: {file_path: tests/test_shop.py}  # outside its grant, so this is denied
        - calls:
            - Edit: {file_path: shop/prices.py, old_string: price - percent, new_string: price * (1 - percent / 100)}
        - say: It subtracted the percentage as an amount.
