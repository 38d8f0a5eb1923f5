def handle(event, _context):
    return event
