motd:
  role: server
  contact: the operations team
