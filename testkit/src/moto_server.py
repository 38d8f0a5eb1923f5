"""Moto's server, which here sends the head and the body of an answer in one piece.

On a busy machine, the AWS SDK for Go can close its connection between the two. It then repeats a
request that has succeeded, and Terraform finds the state locked by its own first attempt.
"""

from moto.server import main
from werkzeug.serving import WSGIRequestHandler

WSGIRequestHandler.wbufsize = 1 << 16
main()
