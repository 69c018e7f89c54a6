from made_albums import gedcom, person
from scenes import face_in
from serving import served


def test_lives_dates_trees_and_shortlists(archive):
    named, other = (face_in(archive, file) for file in ("a1.jpg", "a2.jpg"))
    grace = archive.correct.name_faces([named.face_id], "Grace Hopper").person_id
    tree = {"file": ("t.ged", gedcom(person("I1", "Grace B. /Hopper/", "1939")))}
    photo_id = next(one.photo_id for one in archive.photos() if one.photo == named.photo)
    with served(archive) as api:
        assert api.get(f"/api/faces/{other.face_id}").json()["shortlist"][0]["person_id"] == grace
        assert sum("shortlist" in face for face in api.get("/api/faces").json()) == 5
        assert api.post("/api/tree", files=tree).json()["people"][0]["could_be"] == [grace]
        assert api.post("/api/tree", files=tree, data={"links": f'{{"I1": {grace}}}'}).json()["step"]
        assert api.post(f"/api/photos/{photo_id}/annotate", json={"date": "1932", "place": "Leeds"}).is_success
        assert [face["face_id"] for face in api.get("/api/conflicts").json()] == [named.face_id]
        assert api.post(f"/api/people/{grace}/life", json={"born": "1906", "other_names": ["Amazing"]}).is_success
        assert api.get("/api/conflicts").json() == []
        refusals = (
            api.post(f"/api/people/{grace}/life", json={"died": "1900"}),
            api.post("/api/tree", files={"file": ("t.ged", "no")}),
        )
        assert [answer.status_code for answer in refusals] == [422, 422]
    assert (archive.person(grace).born, archive.person(grace).other_names) == ("1906", ("Amazing",))
