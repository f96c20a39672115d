"""The students' link to a room, for the teacher to show."""

import segno
from fastapi import APIRouter, Request

from nablab.web.addresses import students_link
from nablab.web.room import require_teacher
from nablab.web.server import TheServer

router = APIRouter()


@router.get("/invitation")
def invitation(request: Request, server: TheServer) -> dict[str, str]:
    require_teacher(request.state.is_teacher)
    link = students_link(server.config, request.state.room, request.url.hostname or "", request.url.port or 80)
    return {"link": link, "code": segno.make_qr(link).svg_data_uri(light="#fff", omitsize=True)}
