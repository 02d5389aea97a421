<?xml version="1.0" encoding="UTF-8"?>
<params name="hotlap-oval" type="trackdef">
  <section name="Header">
    <attstr name="name" val="Hotlap Oval"/>
    <attstr name="description" val="Two straights and two banked turns"/>
    <attstr name="category" val="oval"/>
    <attnum name="version" val="4"/>
  </section>
  <section name="Surfaces">
    <section name="tarmac">
      <attnum name="friction" val="1.18"/>
      <attnum name="rolling resistance" val="0.002"/>
    </section>
    <section name="kerb">
      <attnum name="friction" val="1.1"/>
      <attnum name="rolling resistance" val="0.004"/>
    </section>
    <section name="turf">
      <attnum name="friction" val="0.5"/>
      <attnum name="rolling resistance" val="0.03"/>
      <attnum name="roughness" unit="m" val="0.02"/>
      <attnum name="roughness wavelength" unit="m" val="5"/>
    </section>
    <section name="rail">
      <attnum name="friction" val="0.1"/>
      <attnum name="rolling resistance" val="0"/>
      <attnum name="rebound" val="0.5"/>
      <attnum name="dammage" val="10"/>
    </section>
  </section>
  <section name="Main Track">
    <attnum name="width" unit="m" val="22"/>
    <attnum name="profil steps length" unit="m" val="5"/>
    <attstr name="surface" val="tarmac"/>
    <section name="Left Border">
      <attnum name="width" unit="m" val="0.8"/>
      <attnum name="height" unit="m" val="0"/>
      <attstr name="style" val="plan"/>
      <attstr name="surface" val="kerb"/>
    </section>
    <section name="Left Side">
      <attnum name="width" unit="m" val="6"/>
      <attstr name="surface" val="turf"/>
      <attstr name="banking type" val="tangent"/>
    </section>
    <section name="Left Barrier">
      <attnum name="height" unit="m" val="1"/>
      <attstr name="style" val="fence"/>
      <attstr name="surface" val="rail"/>
    </section>
    <section name="Right Border">
      <attnum name="width" unit="m" val="0.8"/>
      <attnum name="height" unit="m" val="0"/>
      <attstr name="style" val="plan"/>
      <attstr name="surface" val="kerb"/>
    </section>
    <section name="Right Side">
      <attnum name="width" unit="m" val="6"/>
      <attstr name="surface" val="turf"/>
      <attstr name="banking type" val="tangent"/>
    </section>
    <section name="Right Barrier">
      <attnum name="height" unit="m" val="1"/>
      <attstr name="style" val="fence"/>
      <attstr name="surface" val="rail"/>
    </section>
    <section name="Track Segments">
      <section name="home straight">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="130"/>
      </section>
      <section name="turn 1 approach">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="60"/>
        <attnum name="banking end" unit="deg" val="-8"/>
      </section>
      <section name="turn 1">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="130"/>
        <attnum name="arc" unit="deg" val="180"/>
      </section>
      <section name="turn 1 exit">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="60"/>
        <attnum name="banking end" unit="deg" val="0"/>
      </section>
      <section name="back straight">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="260"/>
      </section>
      <section name="turn 2 approach">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="60"/>
        <attnum name="banking end" unit="deg" val="-8"/>
      </section>
      <section name="turn 2">
        <attstr name="type" val="lft"/>
        <attnum name="radius" unit="m" val="130"/>
        <attnum name="arc" unit="deg" val="180"/>
      </section>
      <section name="turn 2 exit">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="60"/>
        <attnum name="banking end" unit="deg" val="0"/>
      </section>
      <section name="grid">
        <attstr name="type" val="str"/>
        <attnum name="lg" unit="m" val="130"/>
      </section>
    </section>
  </section>
</params>
