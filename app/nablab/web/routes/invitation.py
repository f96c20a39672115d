"""The students' link to a room, for the teacher to show."""

import segno
from fastapi import APIRouter, Request

from nablab.web.addresses import students_link
from nablab.web.keys import Keys
from nablab.web.server import TheServer
from nablab_engine import InputError

router = APIRouter()


@router.get("/invitation")
def invitation(request: Request, server: TheServer) -> dict[str, str]:
    config, url = server.config, request.url
    if not (config.token and request.state.is_teacher):
        raise InputError("only the teacher can do that")
    link = students_link(config, Keys(config.token), request.state.room, url.hostname or "", url.port or 80)
    return {"link": link, "code": segno.make_qr(link).svg_data_uri(light="#fff", omitsize=True)}
