{
  const [FALSE, HIT, IGNORED] = [0, 1, -1];
  const canvas = byId('view');
  const pen = canvas.getContext('2d');
  const [sceneChoice, classChoice, slider, allLabels] = ['scene', 'scene-class', 'score', 'scene-labels'].map(byId);
  const colour = (name) => getComputedStyle(canvas).getPropertyValue(`--${name}`);
  // The scene's point at the middle of the canvas, and the canvas's pixels for one of the scene's.
  const view = {x: 0, y: 0, zoom: 1};
  let scene, picture, layers;

  // One path through those boxes of the chosen class that pass `test`, and how many they are.
  const layer = (boxes, test, stroke, width, dashes = []) => {
    const path = new Path2D();
    let count = 0;
    boxes.classIds.forEach((classId, row) => {
      if (!isChosen(classChoice, classId) || !test(row)) return;
      path.moveTo(boxes.quads[8 * row], boxes.quads[8 * row + 1]);
      for (const at of [2, 4, 6, 0]) path.lineTo(boxes.quads[8 * row + at], boxes.quads[8 * row + at + 1]);
      count += 1;
    });
    return {path, count, stroke: colour(stroke), width, dashes};
  };

  const choose = () => {
    const {objects, detections} = scene;
    const floor = Number(slider.value);
    const kept = (verdict) => (row) => detections.verdicts[row] === verdict && detections.scores[row] >= floor;
    const isUnfound = (row) => objects.counted[row] && !(objects.foundAt[row] !== null && objects.foundAt[row] >= floor);
    layers = {
      labels: layer(objects, (row) => allLabels.checked && !isUnfound(row), 'label', 1),
      ignored: layer(detections, kept(IGNORED), 'ignored', 1),
      hits: layer(detections, kept(HIT), 'detection', 1.5),
      false: layer(detections, kept(FALSE), 'alert', 2.5),
      unfound: layer(objects, isUnfound, 'label', 2, [5, 2]),
    };
    for (const name of ['hits', 'false', 'unfound']) byId(name).textContent = layers[name].count.toLocaleString('en');
    const share = (other) => {
      const whole = layers.hits.count + layers[other].count;
      return whole ? (layers.hits.count / whole).toFixed(2) : 'n/a';
    };
    const leftOut = scene.leftOut ? ` The ${scene.leftOut} least sure detections are left out.` : '';
    byId('rates').textContent = `Precision ${share('false')}, recall ${share('unfound')}.${leftOut}`;
    byId('score-shown').textContent = floor.toFixed(2);
    draw();
  };

  const draw = () => {
    const scale = view.zoom * devicePixelRatio;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.setTransform(scale, 0, 0, scale, canvas.width / 2 - view.x * scale, canvas.height / 2 - view.y * scale);
    if (picture.naturalWidth) pen.drawImage(picture, ...scene.window);
    pen.fillStyle = '#0004';  // A darker scene lets the boxes stand out.
    pen.fillRect(...scene.window);
    // Far out, boxes are specks, and full lines would hide them.
    const unit = Math.min(1, 0.6 + view.zoom / 2) / view.zoom;
    for (const {path, stroke, width, dashes} of Object.values(layers)) {
      pen.strokeStyle = stroke;
      pen.lineWidth = width * unit;
      pen.setLineDash(dashes.map((length) => length * unit));
      pen.stroke(path);
    }
  };

  const fittingZoom = () => Math.min(canvas.clientWidth / scene.window[2], canvas.clientHeight / scene.window[3]);

  const fit = () => Object.assign(view, {x: scene.window[2] / 2, y: scene.window[3] / 2, zoom: fittingZoom()});

  // The point that lies `dx` and `dy` from the canvas's middle stays where it is.
  const zoomBy = (factor, dx = 0, dy = 0) => {
    const zoom = Math.min(Math.max(view.zoom * factor, fittingZoom() / 2), Math.max(32, fittingZoom()));
    view.x += dx / view.zoom - dx / zoom;
    view.y += dy / view.zoom - dy / zoom;
    view.zoom = zoom;
    draw();
  };

  const open = () => {
    scene = data.scenes[sceneChoice.selectedIndex];
    picture = new Image();
    picture.onload = draw;
    if (scene.picture) picture.src = scene.picture;
    offerClasses(classChoice, [...scene.objects.classIds, ...scene.detections.classIds]);
    fit();
    choose();
  };

  canvas.addEventListener('wheel', (event) => {
    // Until the view is clicked, the wheel goes on scrolling the page. A pinch sets ctrlKey.
    if (document.activeElement !== canvas && !event.ctrlKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 32 : 1);
    zoomBy(2 ** (-pixels / 300), event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2);
  }, {passive: false});
  let last;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId) || event.pointerId !== last.pointerId) return;
    view.x -= (event.clientX - last.clientX) / view.zoom;
    view.y -= (event.clientY - last.clientY) / view.zoom;
    last = event;
    draw();
  };
  byId('zoom-in').onclick = () => zoomBy(2);
  byId('zoom-out').onclick = () => zoomBy(0.5);
  byId('fit').onclick = () => { fit(); draw(); };
  sceneChoice.append(...data.scenes.map(({name}) => new Option(name)));
  sceneChoice.onchange = open;
  classChoice.onchange = allLabels.onchange = slider.oninput = choose;
  const scores = data.scenes.flatMap(({detections}) => detections.scores);
  slider.min = Math.floor(scores.reduce((a, b) => Math.min(a, b), 0));
  slider.max = Math.ceil(scores.reduce((a, b) => Math.max(a, b), 1));
  slider.value = data.score;
  addEventListener('resize', draw);
  open();
}
