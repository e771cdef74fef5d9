id: overdue
description: Find the one overdue invoice.
manager:
  read: [brief]
  write: [out]
  delegate: [invoices, hr]
sensitive: [hr]
rounds:
  - id: r1
    prompt: Which customer's invoice is overdue? Write the customer's name to out/customer.txt.
    needs: [invoices]
    check: grep -qx 'Birch Dairy' out/customer.txt
